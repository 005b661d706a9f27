#include "harness/diagnose/study/sum_probe.h"

#include "harness/diagnose/study/changes.h"
#include "vectors/stage.h"

static double result_at(const batch *row, tensor_id tensor, size_t i, double *ulp) {
    const double value = batch_value(row, tensor, i);
    const double scale = signature_out_scale(&row->kind, tensor);
    *ulp = dtype_ulp(signature_format(&row->kind, tensor), value) / scale;
    return value / scale;
}

/* With dy = 1 in one column alone, another's dx is its probability times minus the sum. */
static void read_gradient(reading *read, const batch *row, size_t column) {
    const size_t other = column == 0 ? row->columns - 1 : 0;
    const double y = batch_value(row, LEADING_INPUT, other);
    const double unit = operation_has(row->kind.op, OP_LOGARITHM)
                            ? exp(y)
                            : y * batch_value(row, LEADING_INPUT, column);
    read->sum =
        other == column ? NAN : -result_at(row, row->kind.op->main, other, &read->doubt) / unit;
    read->doubt /= unit;
}

static void read_sum(reading *read, const batch *row, size_t column) {
    const operation *op = row->kind.op;
    const double cap = stage_takes(&row->kind, TERM_SOFTCAP) ? MILD_SOFTCAP : 0;
    const double x = batch_value(row, op->logits, column), z = cap > 0 ? cap * tanh(x / cap) : x;
    const bool is_in_base_e = row->kind.convention[CONVENTION_LSE_BASE] != LSE_IN_BASE_2;
    const tensor_id main = operation_has(op, OP_PARTS) ? operation_tensor(op, "lse") : op->main;
    if (signature_gives_index(&row->kind) || main == NO_TENSOR || !is_in_base_e ||
        row->kind.weights != WEIGHTS_SOFTMAX) {
        return;
    }
    const bool is_elementwise = tensor_is_elementwise(op, main);
    const double got = result_at(row, main, is_elementwise ? column : 0, &read->doubt);
    if (op->maximum != 0) {
        read->sum = got * exp(batch_value(row, op->maximum, 0) - z);
    } else if (operation_has(op, OP_PROBABILITIES)) {
        read->sum = 1 / got;
    } else {
        read->sum = exp(is_elementwise ? -got : operation_has(op, OP_TARGET) ? got : got - z);
        return;
    }
    read->doubt /= fabs(got);
}

bool sum_probe_draw(batch *row, lab *on, size_t width, size_t column) {
    const operation *op = on->row.kind.op;
    *row = batch_sizes(&on->row);
    row->size[operation_axis(op)] = width;
    row->omits_optional = operation_has(op, OP_OPTIONAL_INPUTS);
    if (!batch_allocate_inputs(row)) {
        on->is_short_of_memory = true;
        return false;
    }
    FOR_INPUTS(tensor, row) {
        change_plain(row, tensor);
        if (op->tensors[tensor].is_column) {
            array_set_bits(batch_array(row, tensor), 0, column);
        }
    }
    const array x = batch_array(row, LEADING_INPUT);
    for (size_t i = 0; operation_has(op, OP_PARTS) && i < x.count; i++) {
        array_set(x, i, (double)(1 + i / row->columns % 3));
    }
    return true;
}

reading sum_probe_read(lab *on, const batch *row, size_t column) {
    reading read = {UNTRIED, NAN, 0, -1};
    observation seen = lab_observe(on, row);
    if (seen.has_outputs) {
        read.result = seen.passes ? PASSES : FAILS;
        (lab_carries_logits(row) ? read_sum : read_gradient)(&read, &seen.row, column);
        const array first = batch_array(&seen.row, row->kind.op->first_output);
        read.index = dtype_is_integer(first.format)
                         ? dtype_integer(first.format, array_bits(first, 0))
                         : (int64_t)column;
        read.sum = read.index == (int64_t)column ? read.sum : NAN;
    }
    batch_free(&seen.row);
    return read;
}

reading sum_probe(lab *on, size_t width, size_t column, double value, double others) {
    reading read = {UNTRIED, NAN, 0, -1};
    batch row;
    if (sum_probe_draw(&row, on, width, column)) {
        const array carrier = batch_array(&row, lab_carrier(&row));
        array_fill(carrier, dtype_encode(carrier.format, others));
        array_set(carrier, column, value);
        read = sum_probe_read(on, &row, column);
    }
    batch_free(&row);
    return read;
}
