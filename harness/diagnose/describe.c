#include "harness/diagnose/describe.h"

#include "harness/base/text.h"

#include <inttypes.h>
#include <math.h>

void describe_values(char *text, size_t size, array values, size_t most) {
    text_append(text, size, "[");
    for (size_t i = 0, runs = 0; i < values.count; runs++) {
        const double value = array_value(values, i);
        const size_t length = array_run(values, i);
        text_append(text, size, "%s", i > 0 ? ", " : "");
        if (runs == most) {
            text_append(text, size, "...");
            break;
        }
        if (isnan(value)) {
            text_append(text, size, "%snan",
                        array_bits(values, i) & dtypes[values.format].sign ? "-" : "");
        } else {
            text_append(text, size, "%.*g", dtype_digits(values.format), value);
        }
        if (length > 2) {
            text_append(text, size, " x %zu", length);
        }
        i += length > 2 ? length : 1;
    }
    text_append(text, size, "]");
}

void describe_problem(char *text, size_t size, const problem *posed) {
    enum { MOST_ROWS = 2, MOST_RUNS = 6 };
    const batch *data = &posed->data;
    if (batch_queries(data) > 0) {
        text_append(text, size, "heads %zu on %zu, queries %zu, dim %zu; ", data->heads,
                    data->key_heads, data->queries, data->dim);
    }
    if (operation_has(data->kind.op, OP_SELECTS)) {
        text_append(text, size, "k = %zu; ", data->k);
    }
    FOR_INPUTS(tensor, data) {
        const size_t rows = tensor_has_axis(data->kind.op, tensor, AXIS_ROWS) ? data->rows : 1;
        text_append(text, size, "%s%s =%s", tensor > 0 ? "; " : "",
                    data->kind.op->tensors[tensor].name, rows == 0 ? " []" : "");
        for (size_t row = 0; row < rows && row < MOST_ROWS; row++) {
            const batch one = batch_rows(data, row, 1);
            text_append(text, size, " ");
            describe_values(text, size, batch_array(&one, tensor), MOST_RUNS);
        }
        text_append(text, size, "%s", rows > MOST_ROWS ? " ..." : "");
    }
    describe_launch(text, size, posed);
}

void describe_launch(char *text, size_t size, const problem *posed) {
    for (size_t i = 0; placement_names[i] != NULL; i++) {
        if (posed->placement >> i & 1U) {
            text_append(text, size, "; %s", placement_names[i]);
        }
    }
    if (posed->launch_rows > 0) {
        text_append(text, size, "; repeated to %" PRIu64 " rows", posed->launch_rows);
    }
    if (posed->chain_steps > 0) {
        text_append(text, size, "; in a chain of %zu calls", posed->chain_steps);
    }
}

static void describe_value(char *text, size_t size, format_id format, uint64_t bits) {
    if (dtype_is_integer(format)) {
        text_append(text, size, "%" PRId64, dtype_integer(format, bits));
    } else {
        const double value = dtype_decode(format, bits);
        text_append(text, size, "%.*g", dtype_digits(format), isnan(value) ? NAN : value);
    }
}

void describe_failure(char *text, size_t size, const batch *data, const failure *wrong) {
    if (!wrong->has_values) {
        return;
    }
    const format_id format = signature_format(&data->kind, wrong->tensor);
    text_append(text, size, "%s", data->kind.op->tensors[wrong->tensor].name);
    if (batch_width(data, wrong->tensor) > 1) {
        text_append(text, size, "[%" PRIu64 "]", wrong->column);
    }
    if (data->rows > 1) {
        text_append(text, size, " of row %" PRIu64, wrong->row);
    }
    text_append(text, size, " should be ");
    describe_value(text, size, format, wrong->expected);
    text_append(text, size, ", and is ");
    describe_value(text, size, format, wrong->got);
}
