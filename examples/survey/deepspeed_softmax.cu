/* DeepSpeed's softmax for inference, from its source tree and with no card:
 *
 *     rowcert compile deepspeed_softmax.cu CSRC/transformer/inference/csrc/softmax.cu \
 *         --backend sim32 -o deepspeed.so -- -DBF16_AVAILABLE -ICSRC/includes \
 *         -ICSRC/transformer/inference/includes -idirafter /usr/local/cuda/include
 *     rowcert run --plugin ./deepspeed.so
 *
 * Its headers include cuBLAS's, so those must be installed.
 */
#include <inference_cuda_layers.h>
#include <rowcert/plugin.h>

/* It works in place only. */
template <typename T> static const char *launch(const rowcert_call *call) {
    const size_t bytes = call->rows * call->columns * sizeof(T);
    cudaError_t error = cudaMemcpy(call->y, call->x, bytes, cudaMemcpyDeviceToDevice);
    if (error == cudaSuccess) {
        launch_attn_softmax_v2<T>(static_cast<T *>(call->y), nullptr, nullptr, 1, false, false,
                                  false, 0, int(call->rows), 1, 1, int(call->columns), 0, 1, 1,
                                  nullptr);
        error = cudaGetLastError();
    }
    return error == cudaSuccess ? nullptr : cudaGetErrorString(error);
}

const rowcert_plugin *rowcert_plugin_entry(void) {
    static const char claims[] = "rows=1- columns=1-32768";
    static const rowcert_kernel kernels[] = {
        {"deepspeed.softmax.bf16", "softmax", "bf16", claims, launch<__nv_bfloat16>},
        {"deepspeed.softmax.f16", "softmax", "f16", claims, launch<__half>},
        {"deepspeed.softmax.f32", "softmax", "f32", claims, launch<float>}};
    static const rowcert_plugin plugin = {ROWCERT_PLUGIN_VERSION, "cuda", kernels, 3};
    return &plugin;
}
