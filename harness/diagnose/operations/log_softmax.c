#include "harness/diagnose/hypotheses.h"

static span element(const failed_row *seen, const normalizer *by, size_t i) {
    return model_logarithm(seen, model_gap(by->state, seen->x[i]) - by->log_sum, fabs(by->log_sum),
                           by->error);
}

/* True if each element is the logarithm of its probability, held in `format`. */
static bool is_log_of_probability(const failed_row *seen, format_id format) {
    const double least = larger(dtype_ulp(format, 0), seen->underflow);
    const double room = 1 + dtype_ulp(format, 1) / 2 + seen->term_error;
    for (size_t step = 0; step < seen->count; step++) {
        const size_t i = (seen->wrong->column + step) % seen->count;
        const span right = model_element(seen, seen->whole, i);
        const double slack = seen->steps.per_distance * smaller(-right.low, MODEL_FARTHEST);
        const span stored = {log(larger(exp(right.low) / room - least, 0)) - slack,
                             log(exp(right.high) * room + least) + slack};
        const bool too_low = seen->y[i] < log(dtype_ulp(format, 0)) - 1;
        if (!model_rounds_to(seen, seen->op->first_output, i, stored) ||
            (too_low && seen->y[i] > -INFINITY)) {
            return false;
        }
    }
    return true;
}

static void try_added_first(ranking *list, const failed_row *seen, format_id format) {
    const double total = seen->whole.max + log(seen->whole.sum);
    if (dtype_ulp(format, total) < seen->sum_error / 2) { /* its rounding would go unnoticed */
        ranking_keep(list, CAUSE_LOG_SUM_ADDED_FIRST);
        return;
    }
    /* The sum's own error may tip the rounding either way. */
    for (int side = -1; side <= 1; side++) {
        const double rounded = dtype_round(format, total + side * seen->sum_error);
        partial state = seen->whole;
        state.sum = exp(rounded - seen->whole.max);
        if (model_fits(seen, state)) {
            ranking_add(list, CAUSE_LOG_SUM_ADDED_FIRST, FITS,
                        "The results are exactly x - (m + log s) in %s, where m = %.9g swallows "
                        "digits of log s = %.6g. Compute (x - m) - log s.",
                        dtypes[format].name, seen->whole.max, log(seen->whole.sum));
            return;
        }
    }
}

static void consider_formula(ranking *list, const failed_row *seen) {
    if (!failed_row_is_ordinary(seen)) {
        return;
    }
    if (seen->truth_fits) {
        ranking_keep(list, CAUSE_LOG_SUM_ADDED_FIRST);
        ranking_keep(list, CAUSE_LOG_OF_SOFTMAX);
        return;
    }
    try_added_first(list, seen, FORMAT_F32);
    const format_id formats[] = {FORMAT_F32, seen->format};
    for (size_t i = 0; i < 2; i++) {
        const double gap = seen->x[seen->wrong->column] - seen->whole.max - log(seen->whole.sum);
        if (is_log_of_probability(seen, formats[i])) {
            ranking_add(list, CAUSE_LOG_OF_SOFTMAX,
                        fits_if(gap < dtypes[formats[i]].min_exponent * M_LN2),
                        "The results are those of log(softmax(x)), which loses probabilities that "
                        "underflow in %s. Compute (x - m) - log s.",
                        dtypes[formats[i]].name);
        }
    }
}

static hypothesis *const hypotheses[] = {consider_conventions,
                                         consider_narrow_output,
                                         consider_stage,
                                         consider_sink,
                                         consider_overflow,
                                         consider_padding,
                                         consider_log_base,
                                         consider_formula,
                                         consider_rounding,
                                         consider_omissions,
                                         consider_repeats,
                                         consider_shift,
                                         consider_partial_maximum,
                                         consider_masks,
                                         consider_laundering,
                                         consider_rescaling,
                                         consider_offset,
                                         consider_misplacing,
                                         consider_narrow_input,
                                         consider_f32_steps,
                                         consider_prescaling,
                                         consider_depth,
                                         consider_narrow_sum,
                                         consider_class,
                                         NULL};

const fault_model log_softmax_faults = {.hypotheses = hypotheses, .element = element};
