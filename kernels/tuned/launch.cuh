/* The host's side of every tuned kernel: whether it serves a call, and starting it. */
#pragma once

#include "kernels/parts/shape.h"
#include "kernels/tuned/team.cuh"

namespace tuned {

constexpr int64_t MOST_COUNT = 1 << 30; /* of rows or columns, for indices of 32 bits */
constexpr int SHORT_THREADS = 128;      /* in a block of lane groups */

/* The least b, up to that of a whole warp, with 2^b >= lanes. */
constexpr int lane_bits_for(int64_t lanes) {
    int bits = 0;
    while ((1 << bits) < WARP && (1 << bits) < lanes) {
        bits++;
    }
    return bits;
}

/* Whether each row of the two lies alike against the vector boundaries. */
template <typename T, typename One, typename Other>
bool aligned_alike(const rowcert_work &work, One one, Other other) {
    const uintptr_t apart =
        reinterpret_cast<uintptr_t>(one.data) - reinterpret_cast<uintptr_t>(other.data);
    return apart % VECTOR_BYTES == 0 &&
           (work.rows == 1 || (one.stride - other.stride) % vector<T>::size == 0);
}

/* Whether every row is aligned, and has no tail. */
template <typename T> bool whole_vectors(const rowcert_work &work, rowcert_input x) {
    return aligned_alike<T>(work, x, rowcert_input{}) && work.columns % vector<T>::size == 0;
}

/* Calls serve(T()) for the work's element type T, if there is anything to do. */
template <typename Serve> const char *with_element(const rowcert_work &work, Serve serve) {
    if (work.rows < 0 || work.rows > MOST_COUNT || work.columns < 1 || work.columns > MOST_COUNT) {
        return rowcert_not_served;
    }
    return work.rows == 0                 ? nullptr
           : work.element == ROWCERT_BF16 ? serve(bf16())
           : work.element == ROWCERT_F16  ? serve(f16())
           : work.element == ROWCERT_F32  ? serve(float())
                                          : rowcert_not_served;
}

struct grid_shape {
    int64_t clusters;
    int threads;
    int blocks = 1;       /* in a cluster */
    int shared_bytes = 0; /* for a cluster alone */
};

/* The most blocks in a cluster, on the current device and with the code that was built for it. */
int most_blocks();

/* Spreads a row's warps over as many blocks as it takes to keep them at four warps each. Small
 * blocks drift out of step on a multiprocessor, so that some read while others compute or write,
 * and they put a lone row on more multiprocessors. A block is whole waves, on any card. */
inline grid_shape cluster_for(int64_t rows, int64_t warps, bool spreads = true) {
    const int limit = spreads && warps > 4 ? most_blocks() : 1;
    const int blocks = int(smaller(divide_up(warps, 4), limit));
    const int wave = TUNED_FOR_CUDA ? WARP : 2 * WARP;
    const int64_t waves = divide_up(divide_up(warps, blocks) * WARP, wave);
    return {rows, int(smaller(waves * wave, MAX_THREADS)), blocks};
}

template <typename... Parameters, typename... Arguments>
const char *launch([[maybe_unused]] const rowcert_work &work, void (*kernel)(Parameters...),
                   grid_shape shape, Arguments... arguments) {
    /* AMD's cards count a grid's threads in 32 bits. */
    if (shape.clusters > (TUNED_FOR_CUDA ? INT_MAX : UINT_MAX / shape.threads) / shape.blocks) {
        return rowcert_not_served;
    }
    const dim3 grid = unsigned(shape.clusters * shape.blocks), block = unsigned(shape.threads);
#if defined(ROWCERT_FOR_SIM)
    return ::launch(kernel, grid, block, arguments...);
#else
    const auto stream = static_cast<GPU(Stream_t)>(work.stream);
#if TUNED_KNOWS_CLUSTERS
    if (shape.blocks > 1) {
        /* A cluster may be placed while the launch before it drains, which saves a microsecond. */
        cudaLaunchAttribute attributes[2] = {};
        attributes[0].id = cudaLaunchAttributeProgrammaticStreamSerialization;
        attributes[0].val.programmaticStreamSerializationAllowed = 1;
        attributes[1].id = cudaLaunchAttributeClusterDimension;
        attributes[1].val.clusterDim = {unsigned(shape.blocks), 1, 1};
        const cudaLaunchConfig_t config = {grid,   block,      size_t(shape.shared_bytes),
                                           stream, attributes, 2};
        cudaError_t status =
            cudaFuncSetAttribute(kernel, cudaFuncAttributeNonPortableClusterSizeAllowed, 1);
        if (status == cudaSuccess && shape.shared_bytes > 0) {
            status = cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                          shape.shared_bytes);
        }
        status = status == cudaSuccess ? cudaLaunchKernelEx(&config, kernel, arguments...) : status;
        (void)cudaGetLastError();
        /* A partition of a GPU may be too small. */
        return status == cudaErrorInvalidClusterSize ? rowcert_not_served : gpu_message(status);
    }
#endif
    kernel<<<grid, block, 0, stream>>>(arguments...);
    return gpu_message(GPU(GetLastError)());
#endif
}

} // namespace tuned
