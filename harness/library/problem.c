/* A caller's tensors, with the reference and the judge for them. */
#include "harness/base/fields.h"
#include "harness/diagnose/given.h"
#include "harness/judge/judge.h"
#include "harness/library/library.h"
#include "vectors/golden.h"
#include "vectors/stage.h"

#include <stdlib.h>
#include <string.h>

struct rowcert_problem {
    problem posed; /* its tensors are lent, and only read */
    unsigned at_hand;
    void *wanted[MOST_TENSORS];
    char *description;
};

static json_t *describe_axes(unsigned axes) {
    json_t *names = json_array();
    bool made = true;
    for (axis_id axis = 0; made && axis < AXIS_COUNT; axis++) {
        made = !(axes >> axis & 1U) || list_add(names, json_string(axis_names[axis]));
    }
    return kept_if(made, names);
}

static json_t *describe_tensor(const signature *kind, tensor_id tensor) {
    const tensor_spec *spec = &kind->op->tensors[tensor];
    return json_pack("{ss ss so so* so*}", "name", spec->name, "dtype",
                     dtypes[signature_format(kind, tensor)].name, "axes", describe_axes(spec->axes),
                     "optional", spec->is_optional ? json_true() : NULL, "term",
                     tensor_is_term(kind->op, tensor) ? json_true() : NULL);
}

static char *describe(const problem *posed) {
    const operation *op = posed->claim.kind.op;
    json_t *description = json_pack("{s[] s[] so s[] s[] so}", "inputs", "outputs", "declares",
                                    contract_to_json(&posed->claim), "parameters", "terms", "axes",
                                    describe_axes(operation_axes(op)));
    bool made = true;
    for (tensor_id tensor = 0; made && tensor < op->first_output; tensor++) {
        made = !tensor_is_term(op, tensor) || list_add(json_object_get(description, "terms"),
                                                       json_string(op->tensors[tensor].name));
    }
    FOR_TENSORS(tensor, &posed->data) {
        const char *list = tensor >= op->first_output ? "outputs"
                           : op->tensors[tensor].axes ? "inputs"
                                                      : "parameters";
        made = made && list_add(json_object_get(description, list),
                                describe_tensor(&posed->claim.kind, tensor));
    }
    char *text = made ? json_dumps(description, JSON_COMPACT) : NULL;
    json_decref(description);
    return text;
}

const char *rowcert_problem_create(rowcert_problem **created, const char *op_name,
                                   const char *dtype_name, const char *declares) {
    if (!library_given(created, "place for the problem")) {
        return library_outcome(false);
    }
    *created = NULL;
    const operation *op = operation_find(op_name);
    format_id format;
    if (op == NULL) {
        return library_fail("there is no operation '%s'", op_name == NULL ? "" : op_name);
    }
    if (dtype_name == NULL || !dtype_find(&format, dtype_name)) {
        return library_fail("there is no dtype '%s'", dtype_name == NULL ? "" : dtype_name);
    }
    contract claim = contract_default(op, format);
    if (!contract_parse(&claim, declares, library_reason())) {
        return library_outcome(false);
    }
    /* The description has all that is claimed, and a report only what given tensors can show. */
    char *description = describe(&(problem){.claim = claim, .data.kind = claim.kind});
    *created = description == NULL ? NULL : malloc(sizeof **created);
    if (*created == NULL) {
        free(description);
        return library_fail("out of memory");
    }
    **created = (rowcert_problem){.posed = problem_given(&claim, NULL), .description = description};
    strcpy((*created)->posed.id, "tensors");
    return NULL;
}

void rowcert_problem_destroy(rowcert_problem *handle) {
    if (handle != NULL) {
        free(handle->description);
        free(handle);
    }
}

const char *rowcert_problem_describe(const rowcert_problem *handle) {
    return handle == NULL ? "null" : handle->description;
}

static const char *resize(rowcert_problem *handle, batch sizes) {
    problem resized = handle->posed;
    resized.data = sizes;
    resized.data.kind = resized.claim.kind;
    if (!problem_validate(&resized, library_reason())) {
        return library_outcome(false);
    }
    *handle = (rowcert_problem){.posed = resized, .description = handle->description};
    return NULL;
}

const char *rowcert_problem_resize(rowcert_problem *handle, size_t rows, size_t columns,
                                   size_t parts) {
    if (!library_given(handle, "problem")) {
        return library_outcome(false);
    }
    return operation_axes(handle->posed.claim.kind.op) & ~(ROWS | PARTS | COLUMNS)
               ? library_fail("%s has more axes: call rowcert_problem_reshape()",
                              handle->posed.claim.kind.op->name)
               : resize(handle, (batch){.rows = rows, .parts = parts, .columns = columns});
}

const char *rowcert_problem_reshape(rowcert_problem *handle, const size_t *sizes, size_t count) {
    if (!library_given(handle, "problem") || !library_given(sizes, "sizes")) {
        return library_outcome(false);
    }
    const operation *op = handle->posed.claim.kind.op;
    const size_t rank = (size_t)__builtin_popcount(operation_axes(op));
    if (count != rank) {
        return library_fail("%s has %zu axes, not %zu", op->name, rank, count);
    }
    batch shaped = {.parts = 1};
    for (axis_id axis = 0; axis < AXIS_COUNT; axis++) {
        shaped.size[axis] = operation_has_axis(op, axis) ? *sizes++ : shaped.size[axis];
    }
    return resize(handle, shaped);
}

/* Finds a tensor by name, and checks that it has this many bytes. */
static bool find_tensor(tensor_id *tensor, const rowcert_problem *handle, const char *name,
                        const void *data, size_t bytes, reason *why) {
    if (!library_given(handle, "problem") || !library_given(name, "tensor's name")) {
        return false;
    }
    const batch *sizes = &handle->posed.data;
    *tensor = operation_tensor(sizes->kind.op, name);
    if (*tensor == NO_TENSOR || !batch_has(sizes, *tensor)) {
        return reason_set(why, "%s has no tensor '%s'%s", sizes->kind.op->name, name,
                          tensor_is_term(sizes->kind.op, *tensor) ? " unless `takes` lists it"
                                                                  : "");
    }
    const size_t expected = array_bytes(batch_array(sizes, *tensor));
    if (bytes != expected) {
        return reason_set(why, "%s must have %zu bytes, not %zu", name, expected, bytes);
    }
    return data != NULL || bytes == 0 || reason_set(why, "%s is NULL", name);
}

const char *rowcert_problem_set(rowcert_problem *handle, const char *name, const void *data,
                                size_t bytes) {
    tensor_id tensor;
    if (!find_tensor(&tensor, handle, name, data, bytes, library_reason())) {
        return library_outcome(false);
    }
    batch alone = batch_sizes(&handle->posed.data);
    alone.tensors[tensor] = (void *)(data != NULL ? data : "");
    if (batch_refusal(&alone) != NULL) {
        return batch_refusal(&alone);
    }
    handle->posed.data.tensors[tensor] = alone.tensors[tensor];
    handle->at_hand |= 1U << tensor;
    return NULL;
}

const char *rowcert_problem_want(rowcert_problem *handle, const char *name, void *result,
                                 size_t bytes) {
    tensor_id tensor;
    if (!find_tensor(&tensor, handle, name, result, bytes, library_reason())) {
        return library_outcome(false);
    }
    if (tensor < handle->posed.claim.kind.op->first_output) {
        return library_fail("%s is an input", name);
    }
    handle->wanted[tensor] = result;
    return NULL;
}

/* The problem as it has been set. False if a tensor before `end` is missing. */
static bool pose(problem *posed, const rowcert_problem *handle, tensor_id end, reason *why) {
    *posed = handle->posed;
    const tensor_id missing = problem_provide(posed, handle->at_hand);
    return missing >= end ||
           reason_set(why, "the tensor %s is missing", posed->claim.kind.op->tensors[missing].name);
}

const char *rowcert_reference(const rowcert_problem *handle) {
    problem posed;
    if (!library_given(handle, "problem") ||
        !pose(&posed, handle, handle->posed.claim.kind.op->first_output, library_reason())) {
        return library_outcome(false);
    }
    FOR_OUTPUTS(tensor, &posed.data) {
        posed.data.tensors[tensor] = handle->wanted[tensor];
    }
    library_enter();
    const char *error = golden_fill(&posed.data);
    library_leave();
    return error;
}

static bool view_row(batch *row, void *data, uint64_t number, reason *why) {
    (void)why;
    *row = batch_rows(data, number, 1);
    return true;
}

static bool judge_rows(kernel_result *kernel, problem *posed, reason *why) {
    judgement found = {0};
    const given_rows rows = {posed, view_row, &posed->data, false};
    return judge_batch(&found, &posed->claim, &posed->data, NULL, why) &&
           given_conclude(kernel->cases, &kernel->profile, &found, &rows, kernel->name, why);
}

const char *rowcert_judge(rowcert_report **report, const rowcert_problem *handle) {
    if (!library_given(report, "place for the report")) {
        return library_outcome(false);
    }
    *report = NULL;
    reason *why = library_reason();
    problem posed;
    if (!library_given(handle, "problem") || !pose(&posed, handle, NO_TENSOR, why)) {
        return library_outcome(false);
    }
    run_result result;
    case_result *to_judge;
    library_enter();
    const bool judged =
        run_result_start(&result, posed.id, 1, why) &&
        run_result_add(&result, posed.claim.kind.op->name, &posed.claim, 1, why) != NULL &&
        kernel_result_add_given(&to_judge, result.kernels, &posed, why) &&
        (to_judge == NULL || judge_rows(result.kernels, &posed, why)) &&
        library_report(report, &result, why);
    library_leave();
    run_result_free(&result);
    return library_outcome(judged);
}
