/* A plugin for a CUDA launch function. rowcert allocates, copies and waits.
 *
 *     rowcert compile cuda_plugin.cu my_softmax.cu --backend sim32 -o cuda.so
 *     rowcert run --plugin ./cuda.so
 *
 * That needs no GPU. With `--backend cuda` it runs on the card.
 */
#include "my_softmax.h"

#include <cuda_runtime.h>
#include <rowcert/plugin.h>

static const char *launch(const rowcert_call *call) {
    my_softmax(static_cast<float *>(call->y), call->y_stride, static_cast<const float *>(call->x),
               call->stride, call->rows, call->columns);
    const cudaError_t error = cudaGetLastError();
    return error == cudaSuccess ? nullptr : cudaGetErrorString(error);
}

const rowcert_plugin *rowcert_plugin_entry(void) {
    static rowcert_kernel kernel;
    kernel.name = "my_softmax";
    kernel.op = "softmax";
    kernel.dtype = "f32";
    kernel.declares = "accuracy=precise lanes=256 strided in-place";
    kernel.launch = launch;

    static rowcert_plugin plugin;
    plugin.version = ROWCERT_PLUGIN_VERSION;
    plugin.backend = "cuda";
    plugin.kernels = &kernel;
    plugin.kernel_count = 1;
    return &plugin;
}
