/* Hypotheses that values pass through a narrower format than the claimed one. */
#include "harness/diagnose/hypotheses.h"

#include <stdlib.h>

/* Much else gives the NaN of an overflow, a few equal results, or a slight error in one number. */
static bool shows_its_input(const failed_row *seen) {
    if (seen->truth_fits || !failed_row_is_ordinary(seen)) {
        return false;
    }
    if (!operation_has(seen->op, OP_ELEMENTS)) {
        return isfinite(seen->value[seen->main][0]) &&
               (!seen->sum_alone || fabs(sum_log_error(seen)) > 8 * sum_log_doubt(seen));
    }
    double results[CONVINCING];
    size_t count = 0;
    for (size_t i = 0; i < seen->count; i++) {
        if (isfinite(seen->y[i])) {
            count = note_distinct(results, count, CONVINCING, seen->y[i]);
        }
    }
    return count == CONVINCING && !seen->sum_alone;
}

void consider_narrow_input(ranking *list, const failed_row *seen) {
    batch narrowed = *seen->row;
    array x = batch_array(&narrowed, seen->op->logits);
    narrowed.tensors[seen->op->logits] = x.data = malloc(array_bytes(x) + 1);
    for (format_id format = 0; x.data != NULL && format < DTYPE_COUNT; format++) {
        if (dtypes[format].precision >= dtypes[x.format].precision) {
            continue;
        }
        for (size_t i = 0; i < seen->count; i++) {
            array_set(x, i, dtype_round(format, seen->value[seen->op->logits][i]));
        }
        if (judge_passes(seen->claim, &narrowed, NULL)) {
            ranking_add(list, CAUSE_NARROW_INPUT, fits_if(shows_its_input(seen)),
                        "The results are right for the input rounded to %s: it passes through "
                        "that format.",
                        dtypes[format].name);
        }
    }
    free(x.data);
}

/* Whether y has values of `format` alone, and would pass as a tensor of that format. */
static bool passes_as_output(const failed_row *seen, format_id format) {
    const tensor_id tensor = seen->op->first_output;
    contract other = *seen->claim;
    other.kind.formats[AS_OUTPUT] = (int)format + 1;
    batch narrowed = *seen->row;
    narrowed.kind = other.kind;
    array y = batch_array(&narrowed, tensor);
    narrowed.tensors[tensor] = y.data = malloc(array_bytes(y) + 1);
    bool is_held = y.data != NULL;
    for (size_t i = 0; is_held && i < y.count; i++) {
        array_set(y, i, seen->y[i]);
        is_held = array_value(y, i) == seen->y[i] || isnan(seen->y[i]);
    }
    const bool passes = is_held && judge_passes(&other, &narrowed, NULL);
    free(y.data);
    return passes;
}

void consider_narrow_output(ranking *list, const failed_row *seen) {
    if (!operation_has(seen->op, OP_OUTPUT) || seen->wrong->tensor != seen->op->first_output) {
        return;
    }
    /* Zeros and infinities are values of every format. */
    const double got = seen->y[seen->wrong->column];
    for (format_id format = 0; format < DTYPE_COUNT; format++) {
        if (dtypes[format].bytes < dtypes[seen->y_format].bytes && passes_as_output(seen, format)) {
            ranking_add(list, CAUSE_NARROW_OUTPUT, fits_if(isfinite(got) && got != 0),
                        "The results are stored as %s, but each is a value of %s, and right for "
                        "that: they pass through it.",
                        dtypes[seen->y_format].name, dtypes[format].name);
        }
    }
}

void consider_f32_steps(ranking *list, const failed_row *seen) {
    if (seen->format != FORMAT_F64 || !failed_row_is_ordinary(seen)) {
        return;
    }
    contract narrow = *seen->claim;
    narrow.kind.format = FORMAT_F32;
    failed_row coarse = *seen;
    failed_row_allow(&coarse, arithmetic_of(ACCURACY_PRECISE, &narrow, 0));
    /* An error that f64 steps could nearly make is more likely theirs. */
    const double ulps = seen->wrong->error_ulp / seen->wrong->bound_ulp;
    if (model_fits(&coarse, seen->whole)) {
        ranking_add(list, CAUSE_F32_STEP, fits_if(!(ulps < 256)),
                    "The results are as accurate as f32 would make them, and no more: a function "
                    "such as expf, a constant or a variable is in f32.");
    }
}
