/* A plugin for a function that runs on the CPU.
 *
 *     cc -O2 -shared -fPIC $(pkg-config --cflags rowcert) host_plugin.c my_softmax.c -lm -o host.so
 *     rowcert run --plugin ./host.so
 */
#include "my_softmax.h"

#include <rowcert/plugin.h>

static const char *launch(const rowcert_call *call) {
    my_softmax(call->y, call->y_stride, call->x, call->stride, call->rows, call->columns);
    return NULL;
}

static const rowcert_kernel kernels[] = {{
    .name = "my_softmax",
    .op = "softmax",
    .dtype = "f32",
    .declares = "accuracy=precise strided in-place",
    .launch = launch,
}};

const rowcert_plugin *rowcert_plugin_entry(void) {
    static const rowcert_plugin plugin = {
        .version = ROWCERT_PLUGIN_VERSION,
        .backend = "host",
        .kernels = kernels,
        .kernel_count = sizeof kernels / sizeof *kernels,
    };
    return &plugin;
}
