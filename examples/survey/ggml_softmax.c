/* ggml's ggml_soft_max_ext as a rowcert plugin, on any of ggml's back ends.
 *
 *     cc -shared -fPIC ggml_softmax.c -lggml -lggml-base -lm -o ggml_softmax.so
 *     GGML_DEVICE=CUDA0 rowcert run --plugin ./ggml_softmax.so
 *
 * GGML_DEVICE is a name that `llama-cli --list-devices` prints, and CPU by default. ggml owns the
 * device's memory, so tensors are copied in and out, and a stray write there goes unseen.
 *
 * ggml has a sink and a slope for each head, so each row is a head. Its mask is rowcert's bias.
 */
#include <ggml-alloc.h>
#include <ggml-backend.h>
#include <ggml.h>
#include <math.h>
#include <rowcert/plugin.h>
#include <stdlib.h>

/* The first eight follow one of ALiBi's two series of slopes, and the rest the other. */
enum { ALIBI_HEADS = 12 };

static ggml_backend_t backend;

/* The largest power of two within the number of heads. */
static int first_series(int64_t heads) {
    return 1 << ilogb((double)heads);
}

/* ggml takes no slopes, but works them out. Under a max_bias of twice first_series(), each should
 * be a power of two, which this takes out of the mask. A right slope then restores the bias. */
static void set_alibi_mask(struct ggml_tensor *mask, const float *bias) {
    const int64_t columns = mask->ne[0], heads = mask->ne[2];
    const int first = first_series(heads);
    float piece[1024];
    for (int64_t done = 0, count; done < columns * heads; done += count) {
        count = columns * heads - done < 1024 ? columns * heads - done : 1024;
        for (int64_t i = 0; i < count; i++) {
            const int head = (int)((done + i) / columns);
            piece[i] = ldexpf(bias[done + i], head < first ? 2 * head + 2 : 2 * (head - first) + 1);
        }
        ggml_backend_tensor_set(mask, piece, done * sizeof *piece, count * sizeof *piece);
    }
}

static const void *rows_from(const rowcert_tensor *given, int64_t first, enum ggml_type type) {
    return (const char *)given->data + first * given->strides[0] * ggml_type_size(type);
}

static const char *compute(struct ggml_context *context, const rowcert_call *call, int64_t first,
                           int64_t heads) {
    const bool has_alibi = call->context != NULL;
    const rowcert_tensor *bias = rowcert_find_tensor(call, "bias");
    struct ggml_tensor *x = ggml_new_tensor_3d(context, GGML_TYPE_F32, call->columns, 1, heads);
    struct ggml_tensor *mask = NULL, *sinks = NULL;
    if (bias != NULL) {
        const enum ggml_type type = strcmp(bias->dtype, "f16") == 0 ? GGML_TYPE_F16 : GGML_TYPE_F32;
        mask = ggml_new_tensor_3d(context, type, call->columns, 1, heads);
        sinks = ggml_new_tensor_1d(context, GGML_TYPE_F32, heads);
    }
    struct ggml_tensor *y =
        ggml_soft_max_ext(context, x, mask, (float)*rowcert_find_parameter(call, "scale"),
                          has_alibi ? 2.0F * (float)first_series(heads) : 0);
    ggml_soft_max_add_sinks(y, sinks);
    if (!ggml_backend_supports_op(backend, y)) {
        return "the back end does not support this softmax";
    }
    ggml_backend_buffer_t memory = ggml_backend_alloc_ctx_tensors(context, backend);
    if (memory == NULL) {
        return "out of device memory";
    }

    ggml_backend_tensor_set(x, (const float *)call->x + first * call->columns, 0, ggml_nbytes(x));
    if (bias != NULL) {
        const void *rows = rows_from(bias, first, mask->type);
        has_alibi ? set_alibi_mask(mask, rows)
                  : ggml_backend_tensor_set(mask, rows, 0, ggml_nbytes(mask));
        ggml_backend_tensor_set(sinks,
                                rows_from(rowcert_find_tensor(call, "sink"), first, GGML_TYPE_F32),
                                0, ggml_nbytes(sinks));
    }
    /* What y holds now is rowcert's poison, which shows a result that is never written. */
    float *results = (float *)call->y + first * call->columns;
    ggml_backend_tensor_set(y, results, 0, ggml_nbytes(y));
    struct ggml_cgraph *graph = ggml_new_graph_custom(context, 8, false);
    ggml_build_forward_expand(graph, y);
    const enum ggml_status status = ggml_backend_graph_compute(backend, graph);
    ggml_backend_tensor_get(y, results, 0, ggml_nbytes(y));
    ggml_backend_buffer_free(memory);
    return status == GGML_STATUS_SUCCESS ? NULL : ggml_status_to_string(status);
}

static const char *launch(const rowcert_call *call) {
    if (backend == NULL) {
        const char *name = getenv("GGML_DEVICE");
        ggml_backend_load_all();
        backend = ggml_backend_init_by_name(name != NULL ? name : "CPU", NULL);
    }
    const char *error = backend == NULL ? "ggml has no device of the name in GGML_DEVICE" : NULL;
    const int64_t most = call->context != NULL ? ALIBI_HEADS : call->rows;
    for (int64_t first = 0; error == NULL && first < call->rows; first += most) {
        struct ggml_context *context = ggml_init((struct ggml_init_params){
            .mem_size = 8 * ggml_tensor_overhead() + ggml_graph_overhead_custom(8, false),
            .no_alloc = true});
        error =
            compute(context, call, first, call->rows - first < most ? call->rows - first : most);
        ggml_free(context);
    }
    return error;
}

#define MASKED "takes=scale,bias,sink"

static const rowcert_kernel kernels[] = {
    {"ggml.scaled", "softmax", "f32", "takes=scale", .launch = launch},
    {"ggml-mask.f32", "softmax", "f32", MASKED, .launch = launch},
    {"ggml-f16-mask.f32", "softmax", "f32", MASKED " bias-dtype=f16", .launch = launch},
    /* A larger bias would overflow as the slope is taken out of it. */
    {"ggml-alibi.f32", "softmax", "f32", MASKED " magnitude=1e30", .launch = launch, .context = ""},
};

const rowcert_plugin *rowcert_plugin_entry(void) {
    static rowcert_plugin plugin = {ROWCERT_PLUGIN_VERSION, "host", kernels,
                                    sizeof kernels / sizeof *kernels, .device = NULL};
    plugin.compiler = ggml_version();
    return &plugin;
}
