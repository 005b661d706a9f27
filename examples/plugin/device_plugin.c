/* A plugin that brings its own device. The C library's memory stands in for your run time's:
 * rowcert only adds offsets to the addresses that it gets, and never reads through them. */
#include "my_softmax.h"

#include <rowcert/plugin.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *open_device(int index, rowcert_device_info *info) {
    snprintf(info->name, sizeof info->name, "My accelerator");
    info->memory_bytes = UINT64_C(1) << 30;
    return index == 0 ? NULL : "there is only device 0";
}

static const char *allocate(void **pointer, size_t bytes) {
    *pointer = aligned_alloc(256, (bytes / 256 + 1) * 256);
    return *pointer != NULL ? NULL : "out of device memory";
}

static const char *release(void *pointer) {
    free(pointer);
    return NULL;
}

static const char *copy(void *to, const void *from, size_t bytes) {
    memcpy(to, from, bytes);
    return NULL;
}

static const char *wait_for_launches(void) {
    return NULL;
}

static const char *launch(const rowcert_call *call) {
    my_softmax(call->y, call->y_stride, call->x, call->stride, call->rows, call->columns);
    return NULL;
}

const rowcert_plugin *rowcert_plugin_entry(void) {
    static const rowcert_device device = {.open = open_device,
                                          .allocate = allocate,
                                          .release = release,
                                          .upload = copy,
                                          .download = copy,
                                          .wait = wait_for_launches};
    static const rowcert_kernel kernel = {
        .name = "my_softmax", .op = "softmax", .dtype = "f32", .launch = launch};
    static const rowcert_plugin plugin = {.version = ROWCERT_PLUGIN_VERSION,
                                          .backend = "my-accelerator",
                                          .kernels = &kernel,
                                          .kernel_count = 1,
                                          .device = &device};
    return &plugin;
}
