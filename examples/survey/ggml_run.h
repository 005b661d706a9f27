/* Runs one operation of ggml on the back end that GGML_DEVICE names, as `llama-cli --list-devices`
 * prints it; by default, CPU. ggml owns the device's memory, so tensors are copied in and out, and
 * a stray write there goes unseen. */
#pragma once

#include <ggml-alloc.h>
#include <ggml-backend.h>
#include <ggml.h>
#include <stdlib.h>

static inline struct ggml_context *start_graph(void) {
    return ggml_init((struct ggml_init_params){.mem_size = 8 * ggml_tensor_overhead() +
                                                           ggml_graph_overhead_custom(8, false),
                                               .no_alloc = true});
}

/* Gives the result's source i the bytes inputs[i], and frees the context. What `output` holds at
 * first is rowcert's poison, which shows a result that is never written. Returns NULL or an error.
 */
static inline const char *run_graph(struct ggml_context *context, struct ggml_tensor *result,
                                    const void *const inputs[GGML_MAX_SRC], void *output) {
    static ggml_backend_t backend;
    if (backend == NULL) {
        const char *name = getenv("GGML_DEVICE");
        ggml_backend_load_all();
        backend = ggml_backend_init_by_name(name != NULL ? name : "CPU", NULL);
    }
    const char *error = backend == NULL ? "ggml has no device of the name in GGML_DEVICE"
                        : !ggml_backend_supports_op(backend, result)
                            ? "the back end does not support this call"
                            : NULL;
    ggml_backend_buffer_t memory =
        error == NULL ? ggml_backend_alloc_ctx_tensors(context, backend) : NULL;
    if (memory != NULL) {
        for (int i = 0; i < GGML_MAX_SRC; i++) {
            if (result->src[i] != NULL) {
                ggml_backend_tensor_set(result->src[i], inputs[i], 0, ggml_nbytes(result->src[i]));
            }
        }
        ggml_backend_tensor_set(result, output, 0, ggml_nbytes(result));
        struct ggml_cgraph *graph = ggml_new_graph_custom(context, 8, false);
        ggml_build_forward_expand(graph, result);
        const enum ggml_status status = ggml_backend_graph_compute(backend, graph);
        error = status == GGML_STATUS_SUCCESS ? NULL : ggml_status_to_string(status);
        ggml_backend_tensor_get(result, output, 0, ggml_nbytes(result));
        ggml_backend_buffer_free(memory);
    }
    ggml_free(context);
    return error == NULL && memory == NULL ? "out of device memory" : error;
}
