/* CUB's segmented ArgMax as a rowcert plugin: one segment a row.
 *
 *     nvcc -shared -Xcompiler -fPIC -arch=native cub_argmax.cu -o cub_argmax.so
 *     rowcert run --plugin ./cub_argmax.so
 */
#include <cub/device/device_segmented_reduce.cuh>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <rowcert/plugin.h>

#include <cstdio>

/* CUB wants arrays of offsets and gives (index, value) pairs. All of them live in scratch. */
enum { THREADS = 256, CUB_BYTES = 256 };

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

template <typename T> static size_t scratch_bytes(const rowcert_call *call) {
    return CUB_BYTES + call->rows * (sizeof(cub::KeyValuePair<int, T>) + 2 * sizeof(int));
}

template <typename T> static const char *launch(const rowcert_call *call) {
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
    return error == cudaSuccess ? nullptr : cudaGetErrorString(error);
}

static const rowcert_kernel kernels[] = {
    {"argmax_bf16", "argmax", "bf16", "strided", launch<__nv_bfloat16>,
     scratch_bytes<__nv_bfloat16>},
    {"argmax_f16", "argmax", "f16", "strided", launch<__half>, scratch_bytes<__half>},
    {"argmax_f32", "argmax", "f32", "strided", launch<float>, scratch_bytes<float>},
};

const rowcert_plugin *rowcert_plugin_entry(void) {
    static char version[32];
    snprintf(version, sizeof version, "CUB %d.%d.%d", CUB_MAJOR_VERSION, CUB_MINOR_VERSION,
             CUB_SUBMINOR_VERSION);
    static const rowcert_plugin plugin = {ROWCERT_PLUGIN_VERSION,           "cuda",  kernels,
                                          sizeof kernels / sizeof *kernels, nullptr, version};
    return &plugin;
}
