#include "vectors/operation.h"

#include <stdio.h>
#include <string.h>

const char *const axis_names[AXIS_COUNT] = {"rows",    "parts",   "heads", "key_heads",
                                            "queries", "columns", "dim",   "k"};

const operation *const operations[] = {
#define OPERATION(name) &name##_operation,
#include "vectors/operations/table.def"
    NULL};
const size_t operation_count = sizeof operations / sizeof(operation *) - 1;

size_t operation_index(const operation *op) {
    size_t index = 0;
    while (index < operation_count && operations[index] != op) {
        index++;
    }
    return index;
}

const operation *operation_find(const char *name) {
    for (size_t i = 0; name != NULL && i < operation_count; i++) {
        if (strcmp(name, operations[i]->name) == 0) {
            return operations[i];
        }
    }
    return NULL;
}

tensor_id operation_tensor(const operation *op, const char *name) {
    for (tensor_id tensor = 0; name != NULL && tensor < MOST_TENSORS; tensor++) {
        if (op->tensors[tensor].name != NULL && strcmp(name, op->tensors[tensor].name) == 0) {
            return tensor;
        }
    }
    return NO_TENSOR;
}

bool operation_has(const operation *op, unsigned traits) {
    unsigned held = op->traits | (op->maximum != 0 ? OP_GIVES_STATE : 0);
    held |= op->stage != 0 ? OP_STAGE : 0;
    held |= (held & OP_WEIGHTS) ? OP_TAKES_STATES : 0;
    held |= tensor_has_axis(op, LEADING_INPUT, AXIS_PARTS) ? OP_PARTS : 0;
    held |= (held & OP_STAGE) || ((held & OP_PARTS) && (held & OP_WEIGHTS)) ? OP_HIDES : 0;
    held |= op->tensors[op->first_output].format == AS_OUTPUT ? OP_OUTPUT : 0;
    held |= op->query != NULL ? OP_QUERIES : 0;
    held |= (held & OP_SUMS) && !(held & (OP_PARTS | OP_QUERIES)) ? OP_LANES : 0;
    held |= tensor_has_axis(op, op->first_output, AXIS_COLUMNS) ? OP_ELEMENTS : 0;
    held |= tensor_has_axis(op, op->first_output, AXIS_K) ? OP_SELECTS : 0;
    const bool needs_tensors = traits & (OP_IN_PLACE | OP_OPTIONAL_INPUTS | OP_TAKES_STATES |
                                         OP_TERMS | OP_ROW_BIAS | OP_TARGET);
    for (tensor_id tensor = 0; needs_tensors && tensor < MOST_TENSORS; tensor++) {
        const tensor_spec *spec = &op->tensors[tensor];
        held |= spec->overwrites != NULL ? OP_IN_PLACE : 0;
        held |= spec->is_term ? OP_TERMS : 0;
        held |= spec->is_column ? OP_TARGET : 0;
        held |= spec->format == AS_BIAS && spec->axes == (ROWS | COLUMNS) ? OP_ROW_BIAS : 0;
        held |= spec->is_optional ? OP_OPTIONAL_INPUTS : 0;
        held |= tensor < op->first_output && spec->format == AS_STATE_SUM ? OP_TAKES_STATES : 0;
    }
    return (held & traits) == traits;
}

unsigned operation_axes(const operation *op) {
    unsigned axes = 0;
    for (tensor_id tensor = 0; tensor <= op->first_output; tensor++) {
        axes |= op->tensors[tensor].axes;
    }
    return axes;
}

bool operation_has_rule(const operation *op, size_t rule) {
    bool found = false;
    for (tensor_id tensor = 0; tensor < MOST_TENSORS; tensor++) {
        found = found || op->tensors[tensor].format == rule;
    }
    return found;
}

sizes_text operation_sizes(const operation *op, const size_t size[AXIS_COUNT],
                           const char *between) {
    sizes_text sizes = {""};
    for (axis_id axis = 0; axis < AXIS_COUNT; axis++) {
        const size_t used = strlen(sizes.text);
        if (operation_has_axis(op, axis)) {
            snprintf(sizes.text + used, sizeof sizes.text - used, "%s%zu", used > 0 ? between : "",
                     size[axis]);
        }
    }
    return sizes;
}
