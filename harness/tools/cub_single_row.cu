/* CUB's whole-device ArgMax as a plugin, for peers.py. For one long row it is CUB's fastest way:
 * the segmented form in examples/survey/ gives a row to a single block. */
#include <cub/device/device_reduce.cuh>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <rowcert/plugin.h>

/* Scratch holds the maximum, which nobody asked for, and then CUB's own storage. */
constexpr size_t MAXIMUM_BYTES = 256;

template <typename T>
static cudaError_t search(void *storage, size_t &bytes, const rowcert_call *call) {
    return cub::DeviceReduce::ArgMax(storage, bytes, static_cast<const T *>(call->x),
                                     static_cast<T *>(call->scratch),
                                     static_cast<int64_t *>(call->y), call->columns);
}

template <typename T> static size_t scratch_bytes(const rowcert_call *call) {
    size_t bytes = 0;
    (void)search<T>(nullptr, bytes, call); /* if this fails, so does the launch */
    return MAXIMUM_BYTES + bytes;
}

template <typename T> static const char *launch(const rowcert_call *call) {
    size_t bytes = scratch_bytes<T>(call) - MAXIMUM_BYTES;
    const cudaError_t error =
        search<T>(static_cast<char *>(call->scratch) + MAXIMUM_BYTES, bytes, call);
    return error == cudaSuccess ? nullptr : cudaGetErrorString(error);
}

static const rowcert_kernel kernels[] = {
    {"argmax_bf16", "argmax", "bf16", "rows=1", launch<__nv_bfloat16>,
     scratch_bytes<__nv_bfloat16>},
    {"argmax_f16", "argmax", "f16", "rows=1", launch<__half>, scratch_bytes<__half>},
    {"argmax_f32", "argmax", "f32", "rows=1", launch<float>, scratch_bytes<float>},
};

const rowcert_plugin *rowcert_plugin_entry(void) {
    static const rowcert_plugin plugin = {ROWCERT_PLUGIN_VERSION, "cuda", kernels,
                                          sizeof kernels / sizeof *kernels};
    return &plugin;
}
