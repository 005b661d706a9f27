/* The host's side of every tuned path: whether it can run, and starting it. */
#pragma once

#include "kernels/tuned/team.cuh"

#include <algorithm>

namespace tuned {

/* The least b, up to that of a whole warp, with 2^b >= lanes. */
constexpr int lane_bits_for(int64_t lanes) {
    int bits = 0;
    while ((1 << bits) < WARP && (1 << bits) < lanes) {
        bits++;
    }
    return bits;
}

/* Whether every row of x is aligned, and has no tail. */
template <typename T> bool whole_vectors(const rowcert_call &call) {
    return reinterpret_cast<uintptr_t>(call.x) % VECTOR_BYTES == 0 &&
           call.columns % vector<T>::size == 0 &&
           (call.rows == 1 || call.stride % vector<T>::size == 0);
}

/* Whether each row of y lies against the vector boundaries as its row of x does. */
template <typename T> bool aligned_alike(const rowcert_call &call) {
    const uintptr_t apart =
        reinterpret_cast<uintptr_t>(call.x) - reinterpret_cast<uintptr_t>(call.y);
    return apart % VECTOR_BYTES == 0 &&
           (call.rows == 1 || (call.stride - call.y_stride) % vector<T>::size == 0);
}

/* Calls serve(T()) for the format's element type T. */
template <typename Serve> bool with_element(tuned_format format, Serve serve) {
    return format == TUNED_BF16  ? serve(bf16())
           : format == TUNED_F16 ? serve(f16())
                                 : serve(float());
}

struct grid_shape {
    int64_t clusters;
    int blocks; /* in a cluster */
    int threads;
};

/* Spreads a row's warps over as many blocks as it takes to keep them at four warps each. Small
 * blocks drift out of step on a multiprocessor, so that some read while others compute or write,
 * and they put a lone row on more multiprocessors. */
inline grid_shape cluster_for(int64_t rows, int64_t warps) {
    int blocks = 1;
    while (blocks < MOST_BLOCKS && blocks * 4 < warps) {
        blocks *= 2;
    }
    return {rows, blocks, int(divide_up(warps, blocks)) * WARP};
}

/* A build for older GPUs reaches this one as PTX, in which the kernels are empty. */
inline bool prepare(const void *kernel) {
    int device = 0;
    int major = 0;
    cudaFuncAttributes built;
    const bool ready =
        cudaGetDevice(&device) == cudaSuccess &&
        cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, device) == cudaSuccess &&
        major == 9 && cudaFuncGetAttributes(&built, kernel) == cudaSuccess &&
        built.ptxVersion >= 90 &&
        cudaFuncSetAttribute(kernel, cudaFuncAttributeNonPortableClusterSizeAllowed, 1) ==
            cudaSuccess;
    if (!ready) {
        (void)cudaGetLastError(); /* or the portable design would report it as its own */
    }
    return ready;
}

/* Launches or declines, as tuned.h says. A process serves one device. */
template <auto Kernel, typename... Arguments>
bool launch(const char **error, grid_shape shape, Arguments... arguments) {
    static const bool ready = prepare(reinterpret_cast<const void *>(Kernel));
    if (!ready || shape.clusters > INT_MAX / shape.blocks) {
        return false;
    }
    /* A cluster may be placed while the launch before it drains, which saves a microsecond. Its
     * kernel then waits in cluster_team::open(). Both attributes are for clusters only. */
    cudaLaunchAttribute attributes[2] = {};
    attributes[0].id = cudaLaunchAttributeProgrammaticStreamSerialization;
    attributes[0].val.programmaticStreamSerializationAllowed = 1;
    attributes[1].id = cudaLaunchAttributeClusterDimension;
    attributes[1].val.clusterDim = {unsigned(shape.blocks), 1, 1};
    cudaLaunchConfig_t config = {};
    config.gridDim = unsigned(shape.clusters * shape.blocks);
    config.blockDim = unsigned(shape.threads);
    config.attrs = attributes;
    config.numAttrs = shape.blocks > 1 ? 2 : 0;
    const cudaError_t status = cudaLaunchKernelEx(&config, Kernel, arguments...);
    (void)cudaGetLastError();
    if (status == cudaErrorInvalidClusterSize) { /* a partition of a GPU may be too small */
        return false;
    }
    *error = gpu_message(status);
    return true;
}

} // namespace tuned
