#include "vectors/stage.h"

const char *const term_names[TERM_COUNT + 1] = {"scale", "softcap", "bias", "slope",
                                                "mask",  "lengths", "sink", NULL};

static double value_or(const batch *row, term_id term, double neutral) {
    return stage_takes(&row->kind, term) ? array_value(stage_array(row, term), 0) : neutral;
}

static array array_or_none(const batch *row, term_id term) {
    return stage_takes(&row->kind, term) ? stage_array(row, term)
                                         : (array){row->kind.format, 0, NULL};
}

stage_row stage_of(const batch *row) {
    const signature *kind = &row->kind;
    const stage_conventions *declared = &kind->stage;
    const bool has_fill = declared->fill != 0 && stage_takes(kind, TERM_MASK);
    stage_row stage = {.x = batch_array(row, kind->op->logits),
                       .bias = array_or_none(row, TERM_BIAS),
                       .mask = array_or_none(row, TERM_MASK),
                       .scale = value_or(row, TERM_SCALE, 1),
                       .softcap = value_or(row, TERM_SOFTCAP, 1),
                       .slope = value_or(row, TERM_SLOPE, 1),
                       .sink = value_or(row, TERM_SINK, -INFINITY),
                       .length = (size_t)fmax(fmin(value_or(row, TERM_LENGTHS, INFINITY),
                                                   (double)batch_width(row, kind->op->logits)),
                                              0),
                       .mask_hides = declared->mask_hides,
                       .cap = stage_takes(kind, TERM_SOFTCAP) ? (cap_place)declared->cap : CAP_NONE,
                       .fill = !has_fill             ? FILL_NONE
                               : declared->adds_fill ? FILL_ADDS
                                                     : FILL_REPLACES,
                       .fill_value = has_fill ? declared->fill : 0};

    /* A kernel with a finite fill has to look out for a hidden row, if that is to give zeros. */
    if (has_fill && kind->convention[CONVENTION_MASKED_ROW] == MASKED_GIVES_ZERO) {
        size_t hidden = 0;
        while (hidden < stage.length && stage_masks(&stage, hidden)) {
            hidden++;
        }
        stage.length = hidden == stage.length ? 0 : stage.length;
    }
    return stage;
}

/* Whether every value of a term is finite, above `below` and at most `most`. */
static bool lies_in(const batch *data, term_id term, double below, double most) {
    const array values = array_or_none(data, term);
    bool inside = true;
    for (size_t i = 0; inside && values.data != NULL && i < values.count; i++) {
        const double value = array_value(values, i);
        inside = isfinite(value) && value > below && value <= most;
    }
    return inside;
}

static const char *stage_refusal(const batch *data) {
    if (stage_terms(&data->kind) == 0) {
        return NULL;
    }
    if (!lies_in(data, TERM_SCALE, data->kind.stage.takes_any_scale ? -INFINITY : 0, INFINITY)) {
        return "scale must be finite, and positive unless scales=any is declared";
    }
    if (!lies_in(data, TERM_SOFTCAP, 0, INFINITY)) {
        return "softcap must be finite and positive; leave it out for no cap";
    }
    if (!lies_in(data, TERM_SLOPE, 0, INFINITY)) {
        return "each slope must be finite and positive";
    }
    return lies_in(data, TERM_LENGTHS, -1, (double)data->columns)
               ? NULL
               : "each of the lengths must be from 0 to the number of columns";
}

const char *batch_refusal(const batch *data) {
    const char *refusal = stage_refusal(data);
    return refusal == NULL && data->kind.op->refusal != NULL ? data->kind.op->refusal(data)
                                                             : refusal;
}

bool stage_breaks_sharing(const batch *data) {
    const tensor_id tensor = operation_tensor(data->kind.op, term_names[TERM_BIAS]);
    if (!data->kind.stage.shares_bias || data->tensors[tensor] == NULL || data->rows < 2) {
        return false;
    }
    const array bias = batch_array(data, tensor);
    const size_t width = data->columns, rest = bias.count - width;
    return !array_equals(array_slice(bias, 0, rest), array_slice(bias, width, rest));
}

/* How many of the first `end` columns are left. */
static double left_of(double end, size_t first, size_t count) {
    return end - fmin(fmax(end - (double)first, 0), (double)count);
}

void stage_cut(const batch *data, size_t first, size_t count) {
    const array lengths = array_or_none(data, TERM_LENGTHS);
    for (size_t row = 0; row < lengths.count; row++) {
        array_set(lengths, row, left_of(array_value(lengths, row), first, count));
    }
    FOR_INPUTS(tensor, data) {
        const array targets = batch_array(data, tensor);
        for (size_t row = 0; data->kind.op->tensors[tensor].is_column && row < data->rows; row++) {
            const double target = array_value(targets, row);
            if (!signature_ignores(&data->kind, target)) {
                array_set(targets, row, fmax(left_of(target + 1, first, count) - 1, 0));
            }
        }
    }
}
