/* Where tame values pass: how large or how small some value of an input must be to fail. */
#include "harness/diagnose/study/lab.h"

#include "vectors/stage.h"

typedef struct {
    tensor_id input;
    bool is_ceiling;
} limit;

/* Sizes are in the order of their bits in bf16, which has the range of f32. */
static outcome try_limit(lab *on, int64_t bits, void *context) {
    const limit *which = context;
    const double size = dtype_decode(FORMAT_BF16, (uint64_t)bits);
    problem next = lab_copy(on);
    const array values = next.data.rows > 0 ? batch_array(&next.data, which->input) : (array){0};
    bool has_changed = false;
    for (size_t i = 0; i < values.count; i++) {
        const double value = array_value(values, i);
        if (isfinite(value) && (which->is_ceiling ? fabs(value) > size : fabs(value) < size)) {
            array_set(values, i, copysign(size, value));
            has_changed = true;
        }
    }
    if (next.data.rows > 0 && !has_changed) {
        batch_free(&next.data);
        return FAILS;
    }
    return lab_try(on, next, NULL);
}

static void measure_limit(lab *on, limit which) {
    /* A power of two would cure a rounding, whatever its size. */
    int64_t passing = (int64_t)dtype_encode(FORMAT_BF16, which.is_ceiling ? 7.3 : 0.7);
    int64_t failing = which.is_ceiling ? (int64_t)dtypes[FORMAT_BF16].infinity : 0;
    const array values = batch_array(&on->row, which.input);
    double least = INFINITY, most = 0;
    for (size_t i = 0; i < values.count; i++) {
        const double size = fabs(array_value(values, i));
        least = fmin(least, size), most = isfinite(size) ? fmax(most, size) : most;
    }
    /* If a slight change cures it, its size is not what matters. */
    const double eased = which.is_ceiling ? most / 4 : least * 4;
    if (try_limit(on, passing, &which) == PASSES &&
        try_limit(on, (int64_t)dtype_encode(FORMAT_BF16, eased), &which) == FAILS &&
        lab_bisect(on, &passing, &failing, try_limit, &which)) {
        const double edge = dtype_decode(FORMAT_BF16, (uint64_t)failing);
        lab_note(on, "holds", "That input needs a value of %.3g%s in %s.", edge,
                 which.is_ceiling ? " or more in size"
                 : edge > 0       ? " or less in size"
                                  : "",
                 on->row.kind.op->tensors[which.input].name);
        if (which.input == LEADING_INPUT) {
            lab_note_cap(on, edge);
        }
    }
}

void magnitudes_measure(lab *on, const tally *fresh) {
    if (!(fresh->cured & TAME) || fresh->needs_special || lab_blames_columns(on)) {
        return;
    }
    FOR_INPUTS(input, &on->row) {
        const operation *op = on->row.kind.op;
        /* The zeros of attention's probes mean nothing. */
        if (dtype_is_integer(signature_format(&on->row.kind, input)) ||
            op->tensors[input].axes == 0 || tensor_has_axis(op, input, AXIS_DIM)) {
            continue;
        }
        /* Logits have a level and a depth instead, but a cap goes by their size. */
        const bool are_logits = input == op->logits && lab_carries_logits(&on->row);
        if (!are_logits || stage_takes(&on->row.kind, TERM_SOFTCAP)) {
            measure_limit(on, (limit){input, true});
        }
        if (!are_logits) {
            measure_limit(on, (limit){input, false});
        }
    }
}
