/* ggml's ggml_soft_max_ext and its backward pass as a rowcert plugin, on any of ggml's back ends.
 *
 *     cc -shared -fPIC ggml_softmax.c -lggml -lggml-base -lm -o ggml_softmax.so
 *     GGML_DEVICE=CUDA0 rowcert run --plugin ./ggml_softmax.so
 *
 * ggml has a sink and a slope for each head, so each row is a head. Its mask is rowcert's bias.
 */
#include "ggml_run.h"

#include <math.h>
#include <rowcert/plugin.h>

/* The first eight follow one of ALiBi's two series of slopes, and the rest the other. */
enum { ALIBI_HEADS = 12 };

/* ggml takes no slopes, but works them out. Under this max_bias each should be a power of two. */
static int max_bias_for(int64_t heads) {
    return 2 << ilogb((double)heads);
}

/* Takes those slopes out of the bias, so that right ones restore it. free() the result. */
static float *alibi_mask(const float *bias, int64_t columns, int64_t heads) {
    const int first = max_bias_for(heads) / 2;
    float *mask = calloc(columns * heads, sizeof *mask);
    for (int64_t i = 0; mask != NULL && i < columns * heads; i++) {
        const int head = (int)(i / columns);
        mask[i] = ldexpf(bias[i], head < first ? 2 * head + 2 : 2 * (head - first) + 1);
    }
    return mask;
}

static const char *compute(const rowcert_call *call, int64_t first, int64_t heads) {
    const bool has_alibi = call->context != NULL;
    const int64_t start = first * call->columns;
    const rowcert_tensor *bias = rowcert_find_tensor(call, "bias");
    const void *inputs[GGML_MAX_SRC] = {(const float *)call->x + start};
    struct ggml_context *context = start_graph();
    struct ggml_tensor *x = ggml_new_tensor_3d(context, GGML_TYPE_F32, call->columns, 1, heads);
    struct ggml_tensor *mask = NULL, *sinks = NULL;
    if (bias != NULL) {
        const enum ggml_type type = strcmp(bias->dtype, "f16") == 0 ? GGML_TYPE_F16 : GGML_TYPE_F32;
        mask = ggml_new_tensor_3d(context, type, call->columns, 1, heads);
        sinks = ggml_new_tensor_1d(context, GGML_TYPE_F32, heads);
        inputs[1] = (const char *)bias->data + start * ggml_type_size(type);
        inputs[2] = (const float *)rowcert_find_tensor(call, "sink")->data + first;
    }
    float *unsloped = has_alibi ? alibi_mask(inputs[1], call->columns, heads) : NULL;
    if (has_alibi && (inputs[1] = unsloped) == NULL) {
        ggml_free(context);
        return "out of memory";
    }
    struct ggml_tensor *y =
        ggml_soft_max_ext(context, x, mask, (float)*rowcert_find_parameter(call, "scale"),
                          has_alibi ? (float)max_bias_for(heads) : 0);
    ggml_soft_max_add_sinks(y, sinks);
    const char *error = run_graph(context, y, inputs, (float *)call->y + start);
    free(unsloped);
    return error;
}

static const char *launch(const rowcert_call *call) {
    const int64_t most = call->context != NULL ? ALIBI_HEADS : call->rows;
    const char *error = NULL;
    for (int64_t first = 0; error == NULL && first < call->rows; first += most) {
        error = compute(call, first, call->rows - first < most ? call->rows - first : most);
    }
    return error;
}

static const char *launch_backward(const rowcert_call *call) {
    if (call->rows == 0) {
        return NULL;
    }
    const void *inputs[GGML_MAX_SRC] = {rowcert_find_tensor(call, "dy")->data,
                                        rowcert_find_tensor(call, "y")->data};
    struct ggml_context *context = start_graph();
    struct ggml_tensor *dy = ggml_new_tensor_2d(context, GGML_TYPE_F32, call->columns, call->rows);
    struct ggml_tensor *dx =
        ggml_soft_max_ext_back(context, dy, ggml_dup_tensor(context, dy),
                               (float)*rowcert_find_parameter(call, "scale"), 0);
    return run_graph(context, dx, inputs, rowcert_find_tensor(call, "dx")->data);
}

#define MASKED "takes=scale,bias,sink"

static const rowcert_kernel kernels[] = {
    {"ggml.scaled", "softmax", "f32", "takes=scale", .launch = launch},
    {"ggml-mask.f32", "softmax", "f32", MASKED, .launch = launch},
    {"ggml-f16-mask.f32", "softmax", "f32", MASKED " bias-dtype=f16", .launch = launch},
    /* A larger bias would overflow as the slope is taken out of it. */
    {"ggml-alibi.f32", "softmax", "f32", MASKED " magnitude=1e30", .launch = launch, .context = ""},
    {"ggml-back.f32", "softmax_backward", "f32", "takes=scale", .launch = launch_backward},
};

const rowcert_plugin *rowcert_plugin_entry(void) {
    static rowcert_plugin plugin = {ROWCERT_PLUGIN_VERSION, "host", kernels,
                                    sizeof kernels / sizeof *kernels, .device = NULL};
    plugin.compiler = ggml_version();
    return &plugin;
}
