/* A plugin for a HIP launch function. rowcert allocates, copies and waits.
 *
 *     rowcert compile hip_plugin.cu my_softmax.cu --backend hip -o hip.so
 *     rowcert run --plugin ./hip.so
 */
#include "my_softmax.h"

#include <hip/hip_runtime.h>
#include <rowcert/plugin.h>

static const char *launch(const rowcert_call *call) {
    my_softmax(static_cast<float *>(call->y), call->y_stride, static_cast<const float *>(call->x),
               call->stride, call->rows, call->columns);
    const hipError_t error = hipGetLastError();
    return error == hipSuccess ? nullptr : hipGetErrorString(error);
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
    plugin.backend = "hip";
    plugin.kernels = &kernel;
    plugin.kernel_count = 1;
    return &plugin;
}
