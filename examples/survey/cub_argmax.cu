/* CUB's two ArgMax functions as a rowcert plugin: one call a row, and one segment a row.
 *
 *     nvcc -shared -Xcompiler -fPIC -arch=native cub_argmax.cu -o cub_argmax.so
 *     rowcert run --plugin ./cub_argmax.so
 */
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_segmented_reduce.cuh>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <rowcert/plugin.h>

#include <cstdio>

enum { THREADS = 256, CUB_BYTES = 1 << 20 };

static const char *message(cudaError_t error) {
    return error == cudaSuccess ? nullptr : cudaGetErrorString(error);
}

/* Scratch holds CUB's own storage, which it checks the size of, and then what else it needs. */
template <typename T> static size_t scratch_bytes(const rowcert_call *call) {
    return CUB_BYTES + call->rows * (sizeof(cub::KeyValuePair<int, T>) + 2 * sizeof(int));
}

template <typename T> static const char *by_rows(const rowcert_call *call) {
    T *maximum = (T *)((char *)call->scratch + CUB_BYTES);
    cudaError_t error = cudaSuccess;
    for (int64_t row = 0; error == cudaSuccess && row < call->rows; row++) {
        size_t bytes = CUB_BYTES;
        error =
            cub::DeviceReduce::ArgMax(call->scratch, bytes, (const T *)call->x + row * call->stride,
                                      maximum, (int64_t *)call->y + row, call->columns);
    }
    return message(error);
}

static __global__ void fill_offsets(int *begins, int *ends, rowcert_call call) {
    int64_t row = (int64_t)blockIdx.x * THREADS + threadIdx.x;
    if (row < call.rows) {
        begins[row] = (int)(row * call.stride);
        ends[row] = (int)(row * call.stride + call.columns);
    }
}

template <typename Pair> static __global__ void take_indices(const Pair *pairs, rowcert_call call) {
    int64_t row = (int64_t)blockIdx.x * THREADS + threadIdx.x;
    if (row < call.rows) {
        ((int64_t *)call.y)[row] = pairs[row].key;
    }
}

template <typename T> static const char *by_segments(const rowcert_call *call) {
    if (call->rows * call->stride > INT_MAX) {
        return "CUB's segmented ArgMax has 32-bit offsets";
    }
    auto *pairs = (cub::KeyValuePair<int, T> *)((char *)call->scratch + CUB_BYTES);
    int *begins = (int *)(pairs + call->rows), *ends = begins + call->rows;
    unsigned blocks = (unsigned)(call->rows / THREADS + 1);
    size_t bytes = CUB_BYTES;
    fill_offsets<<<blocks, THREADS>>>(begins, ends, *call);
    cudaError_t error = cub::DeviceSegmentedReduce::ArgMax(call->scratch, bytes, (const T *)call->x,
                                                           pairs, call->rows, begins, ends);
    if (error == cudaSuccess) {
        take_indices<<<blocks, THREADS>>>(pairs, *call);
        error = cudaGetLastError();
    }
    return message(error);
}

#define KERNELS(dtype, T)                                                                          \
    {"cub." dtype, "argmax", dtype, "strided", by_rows<T>, scratch_bytes<T>}, {                    \
        "cub-segmented." dtype, "argmax", dtype, "strided", by_segments<T>, scratch_bytes<T>       \
    }

static const rowcert_kernel kernels[] = {KERNELS("bf16", __nv_bfloat16), KERNELS("f16", __half),
                                         KERNELS("f32", float)};

const rowcert_plugin *rowcert_plugin_entry(void) {
    static char version[32];
    snprintf(version, sizeof version, "CUB %d.%d.%d", CUB_MAJOR_VERSION, CUB_MINOR_VERSION,
             CUB_SUBMINOR_VERSION);
    static const rowcert_plugin plugin = {ROWCERT_PLUGIN_VERSION,           "cuda",  kernels,
                                          sizeof kernels / sizeof *kernels, nullptr, version};
    return &plugin;
}
