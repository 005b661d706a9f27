#include "harness/library/problem.h"

#include <stdlib.h>
#include <string.h>

enum { PIECE_ELEMENTS = 1 << 22 };

static json_t *describe_axes(extent_id extent) {
    bool has_parts = extent == EXTENT_PARTS || extent == EXTENT_ALL_PARTS;
    bool has_columns = extent == EXTENT_COLUMNS || extent == EXTENT_ALL_PARTS;
    return json_pack("[ss*s*]", "rows", has_parts ? "parts" : NULL, has_columns ? "columns" : NULL);
}

static json_t *describe_tensors(const batch *sizes, slot_id first, slot_id end) {
    json_t *tensors = json_array();
    for (slot_id slot = first; slot < end; slot++) {
        if (!batch_has(sizes, slot)) {
            continue;
        }
        const signature *kind = &sizes->kind;
        bool is_index = slot == SLOT_Y && operations[kind->op].y_is_index;
        json_t *tensor = json_pack("{ssssso}", "name", slot_names[slot], "dtype",
                                   is_index ? "i64" : dtypes[signature_format(kind, slot)].name,
                                   "axes", describe_axes(operations[kind->op].extents[slot]));
        if (json_array_append_new(tensors, tensor) != 0) {
            json_decref(tensors);
            return NULL;
        }
    }
    return tensors;
}

static json_t *describe_claim(const contract *claim) {
    json_t *options = json_object();
    for (size_t i = 0; i < contract_option_count(); i++) {
        char value[CONTRACT_TEXT_SIZE];
        if (contract_get(value, claim, i) &&
            json_object_set_new(options, contract_option_at(i).name, json_string(value)) != 0) {
            json_decref(options);
            return NULL;
        }
    }
    return options;
}

static char *describe(const rowcert_problem *problem) {
    json_t *description =
        json_pack("{sososo}", "inputs", describe_tensors(&problem->sizes, 0, SLOT_FIRST_OUTPUT),
                  "outputs", describe_tensors(&problem->sizes, SLOT_FIRST_OUTPUT, SLOT_COUNT),
                  "declares", describe_claim(&problem->claim));
    char *text = description == NULL ? NULL : json_dumps(description, JSON_COMPACT);
    json_decref(description);
    return text;
}

const char *rowcert_problem_create(rowcert_problem **created, const char *op,
                                   const char *dtype_name, const char *declares) {
    *created = NULL;
    op_id operation_id = OP_SOFTMAX;
    format_id format = FORMAT_F32;
    if (op == NULL || !operation_find(&operation_id, op)) {
        return library_fail("there is no operation '%s'", op == NULL ? "" : op);
    }
    if (dtype_name == NULL || !dtype_find(&format, dtype_name)) {
        return library_fail("there is no dtype '%s'", dtype_name == NULL ? "" : dtype_name);
    }
    rowcert_problem problem = {.claim = contract_default(operation_id, format)};
    if (!contract_parse(&problem.claim, declares, library_reason())) {
        return library_outcome(false);
    }
    problem.sizes = (batch){.kind = problem.claim.kind, .parts = 1};
    problem.description = describe(&problem);
    *created = problem.description == NULL ? NULL : malloc(sizeof problem);
    if (*created == NULL) {
        free(problem.description);
        return library_fail("out of memory");
    }
    **created = problem;
    return NULL;
}

void rowcert_problem_destroy(rowcert_problem *problem) {
    if (problem != NULL) {
        free(problem->description);
        free(problem);
    }
}

const char *rowcert_problem_describe(const rowcert_problem *problem) {
    return problem->description;
}

const char *rowcert_problem_resize(rowcert_problem *problem, size_t rows, size_t columns,
                                   size_t parts) {
    const operation *op = &operations[problem->claim.kind.op];
    if (parts == 0 || (parts != 1 && op->extents[SLOT_X] != EXTENT_ALL_PARTS)) {
        return library_fail("%s cannot have %zu parts", op->name, parts);
    }
    if (columns == 0 && !op->takes_empty_rows) {
        return library_fail("%s of an empty row has no answer", op->name);
    }
    /* An index is judged as an int32_t. */
    size_t bytes = sizeof(int64_t);
    if (columns > INT32_MAX || __builtin_mul_overflow(bytes, columns ? columns : 1, &bytes) ||
        __builtin_mul_overflow(bytes, parts, &bytes) ||
        __builtin_mul_overflow(bytes, rows, &bytes)) {
        return library_fail("%zu rows of %zu columns are too many", rows, columns);
    }
    problem->sizes.rows = rows;
    problem->sizes.columns = columns;
    problem->sizes.parts = parts;
    memset(problem->is_set, 0, sizeof problem->is_set);
    memset(problem->wanted, 0, sizeof problem->wanted);
    return NULL;
}

static size_t row_bytes(const batch *sizes, slot_id slot) {
    return batch_width(sizes, slot) * signature_bytes(&sizes->kind, slot);
}

bool library_find_tensor(slot_id *slot, const rowcert_problem *problem, const char *tensor,
                         const void *data, size_t bytes, reason *why) {
    const batch *sizes = &problem->sizes;
    for (*slot = 0; *slot < SLOT_COUNT; ++*slot) {
        if (batch_has(sizes, *slot) && strcmp(tensor, slot_names[*slot]) == 0) {
            size_t expected = sizes->rows * row_bytes(sizes, *slot);
            if (bytes != expected) {
                return reason_set(why, "%s must have %zu bytes, not %zu", tensor, expected, bytes);
            }
            return data != NULL || bytes == 0 || reason_set(why, "%s is NULL", tensor);
        }
    }
    return reason_set(why, "%s has no tensor '%s'", operations[sizes->kind.op].name, tensor);
}

const char *rowcert_problem_set(rowcert_problem *problem, const char *tensor, const void *data,
                                size_t bytes) {
    slot_id slot = SLOT_X;
    if (!library_find_tensor(&slot, problem, tensor, data, bytes, library_reason())) {
        return library_outcome(false);
    }
    problem->lent[slot] = data;
    problem->is_set[slot] = true;
    return NULL;
}

/* A row-sized earlier state is optional: without one, the row is a first tile. */
static batch sizes_as_set(const rowcert_problem *problem) {
    batch sizes = problem->sizes;
    sizes.first_tile = operations[sizes.kind.op].extents[SLOT_MAX_IN] == EXTENT_ONE &&
                       !problem->is_set[SLOT_MAX_IN] && !problem->is_set[SLOT_SUM_IN];
    return sizes;
}

bool library_has_tensors(const rowcert_problem *problem, slot_id end, reason *why) {
    batch sizes = sizes_as_set(problem);
    for (slot_id slot = 0; slot < end; slot++) {
        if (batch_has(&sizes, slot) && !problem->is_set[slot]) {
            return reason_set(why, "the tensor %s is missing", slot_names[slot]);
        }
    }
    return true;
}

bool library_piece(batch *piece, const rowcert_problem *problem, size_t first, slot_id end,
                   reason *why) {
    *piece = sizes_as_set(problem);
    size_t most = 1 + PIECE_ELEMENTS / (1 + piece->columns * piece->parts);
    piece->rows = piece->rows - first < most ? piece->rows - first : most;
    if (!batch_allocate_inputs(piece) || !batch_allocate_outputs(piece)) {
        return reason_no_memory(why);
    }
    for (slot_id slot = 0; slot < end; slot++) {
        size_t count = piece->rows * batch_width(piece, slot);
        if (count > 0) {
            const char *start = (const char *)problem->lent[slot] + first * row_bytes(piece, slot);
            dtype_unpack(piece->bits[slot], start, count, signature_bytes(&piece->kind, slot));
        }
    }
    return true;
}
