/* A plugin that finds its tensors and its parameter by name: a sound kernel and a wrong one. */
#include "vectors/array.h"

#include <math.h>
#include <rowcert/plugin.h>

static const char *launch(const rowcert_call *call) {
    const rowcert_tensor *x = rowcert_find_tensor(call, "x"), *y = rowcert_find_tensor(call, "y");
    const double *scale = rowcert_find_parameter(call, "scale");
    array logits = {.data = x->data};
    if (scale == NULL || !dtype_find(&logits.format, x->dtype) || strcmp(y->dtype, "f32") != 0) {
        return "the call is not that of scaled_softmax";
    }
    const float factor = call->context == NULL ? (float)*scale : 1;
    for (int64_t row = 0; row < x->shape[0]; row++) {
        const array in = array_slice(logits, (size_t)(row * x->strides[0]), (size_t)x->shape[1]);
        double maximum = -INFINITY, sum = 0;
        for (size_t i = 0; i < in.count; i++) {
            maximum = fmax(maximum, factor * (float)array_value(in, i));
        }
        for (size_t i = 0; i < in.count; i++) {
            sum += exp(factor * (float)array_value(in, i) - maximum);
        }
        float *out = (float *)y->data + row * y->strides[0];
        for (size_t i = 0; i < in.count; i++) {
            out[i] = (float)(exp(factor * (float)array_value(in, i) - maximum) / sum);
        }
    }
    return NULL;
}

const rowcert_plugin *rowcert_plugin_entry(void) {
    static const rowcert_kernel kernels[] = {
        {"sound", "scaled_softmax", "bf16", "strided", launch, NULL, NULL},
        {"unscaled", "scaled_softmax", "bf16", NULL, launch, NULL, "it ignores the scale"}};
    static const rowcert_plugin plugin = {ROWCERT_PLUGIN_VERSION, "host", kernels, 2, NULL, NULL};
    return &plugin;
}
