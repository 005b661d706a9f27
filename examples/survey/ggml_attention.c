/* ggml's ggml_flash_attn_ext as a rowcert plugin. It is built and run as ggml_softmax.c is. */
#include "ggml_run.h"

#include <rowcert/plugin.h>

/* ggml lists its axes from the last to the first. */
static struct ggml_tensor *like(struct ggml_context *context, const rowcert_tensor *given) {
    int64_t sizes[GGML_MAX_DIMS];
    for (int64_t i = 0; i < given->rank; i++) {
        sizes[i] = given->shape[given->rank - 1 - i];
    }
    return ggml_new_tensor(context,
                           strcmp(given->dtype, "f16") == 0 ? GGML_TYPE_F16 : GGML_TYPE_F32,
                           (int)given->rank, sizes);
}

static const char *launch(const rowcert_call *call) {
    static const char *const names[] = {"q", "k", "v", "bias", "sink"};
    const rowcert_tensor *o = rowcert_find_tensor(call, "o");
    const int64_t heads = o->shape[1], queries = o->shape[2], dim = o->shape[3];
    const size_t count = call->rows * heads * queries * dim;
    float *result = malloc(count * sizeof *result);
    if (result == NULL) {
        return "out of memory";
    }
    struct ggml_context *context = start_graph();
    struct ggml_tensor *made[5] = {NULL};
    const void *inputs[GGML_MAX_SRC] = {NULL};
    for (int i = 0; i < 5 && rowcert_find_tensor(call, names[i]) != NULL; i++) {
        made[i] = like(context, rowcert_find_tensor(call, names[i]));
        inputs[i] = rowcert_find_tensor(call, names[i])->data;
    }
    struct ggml_tensor *attended =
        ggml_flash_attn_ext(context, made[0], made[1], made[2], made[3],
                            (float)*rowcert_find_parameter(call, "scale"), 0, 0);
    ggml_flash_attn_ext_add_sinks(attended, made[4]);
    ggml_flash_attn_ext_set_prec(attended, GGML_PREC_F32);
    memcpy(result, o->data, count * sizeof *result);
    const char *error = run_graph(context, attended, inputs, result);
    /* Its result has the heads after the queries. */
    for (int64_t i = 0; i < call->rows * heads * queries; i++) {
        const int64_t row = i / (heads * queries), head = i / queries % heads;
        memcpy((float *)o->data + i * dim,
               result + ((row * queries + i % queries) * heads + head) * dim, dim * sizeof *result);
    }
    free(result);
    return error;
}

#define CLAIMS "bias-dtype=f16 groups=1,4 masked-row=zero takes=bias"

static const rowcert_kernel kernels[] = {
    {"ggml-attention.f32", "attention", "f32", CLAIMS, .launch = launch},
    {"ggml-attention-sinks.f32", "attention", "f32", CLAIMS ",sink", .launch = launch},
    {"ggml-attention-f16.f32", "attention", "f32", CLAIMS " kv-dtype=f16", .launch = launch},
};

const rowcert_plugin *rowcert_plugin_entry(void) {
    static rowcert_plugin plugin = {ROWCERT_PLUGIN_VERSION, "host", kernels,
                                    sizeof kernels / sizeof *kernels, .device = NULL};
    plugin.compiler = ggml_version();
    return &plugin;
}
