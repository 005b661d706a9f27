/* Hypotheses about how each result is computed and rounded, given the right state. */
#include "harness/diagnose/hypotheses.h"

/* Maps what an element may be to what a faulty kernel stores for it. */
typedef span distortion(const failed_row *seen, span right);

static double toward_zero(const failed_row *seen, double value) {
    const format_id format = seen->y_format;
    const uint64_t bits = dtype_encode(format, value);
    return dtype_decode(format, fabs(dtype_decode(format, bits)) > fabs(value) ? bits - 1 : bits);
}

static span truncated(const failed_row *seen, span right) {
    return (span){toward_zero(seen, right.low), toward_zero(seen, right.high)};
}

static span rounded_twice(const failed_row *seen, span right) {
    const double sum = seen->whole.sum;
    const double room = 1 + seen->sum_error + seen->term_error;
    return (span){dtype_round(seen->y_format, right.low * sum) / sum / room,
                  dtype_round(seen->y_format, right.high * sum) / sum * room};
}

static span flushed(const failed_row *seen, span right) {
    const double least = seen->limits[seen->op->first_output].least_normal;
    return (span){right.low < least ? 0 : right.low, right.high < least ? 0 : right.high};
}

/* The number of different wrong elements, up to CONVINCING, if it explains them all; or 0. */
static size_t count_explained(const failed_row *seen, distortion *distort) {
    double wrong[CONVINCING];
    size_t count = 0;
    for (size_t step = 0; step < seen->count; step++) {
        const size_t i = (seen->wrong->column + step) % seen->count;
        const span right = model_element(seen, seen->whole, i);
        if (!model_rounds_to(seen, seen->op->first_output, i, distort(seen, right))) {
            return 0;
        }
        if (!model_rounds_to(seen, seen->op->first_output, i, right)) {
            count = note_distinct(wrong, count, CONVINCING, seen->x[i]);
        }
    }
    return count;
}

static fit weigh_distortion(const failed_row *seen, distortion *distort) {
    const size_t count = count_explained(seen, distort);
    return count == 0 ? RULED_OUT : fits_if(count == CONVINCING);
}

void consider_rounding(ranking *list, const failed_row *seen) {
    const char *name = dtypes[seen->y_format].name;
    if (!failed_row_is_ordinary(seen) || seen->wrong->tensor != seen->op->first_output) {
        return;
    }
    if (seen->truth_fits) { /* on a long row, the sum's bound hides an element's slight error */
        ranking_keep(list, CAUSE_TRUNCATION);
        ranking_keep(list, CAUSE_DOUBLE_ROUNDING);
        return;
    }
    if (!(seen->op->traits & OP_LOGARITHM) && count_explained(seen, flushed) > 0) {
        ranking_add(list, CAUSE_SUBNORMALS, FITS,
                    "Results below %.3g, the least normal %s, are flushed to zero, and the others "
                    "are right.",
                    seen->limits[seen->op->first_output].least_normal, name);
    }
    ranking_add(list, CAUSE_TRUNCATION, weigh_distortion(seen, truncated),
                "Every result is the right one cut toward zero: the conversion to %s truncates "
                "instead of rounding to nearest.",
                name);
    if (seen->op->traits & OP_PROBABILITIES && dtypes[seen->y_format].bytes == 2 &&
        seen->format != FORMAT_F64) {
        ranking_add(
            list, CAUSE_DOUBLE_ROUNDING, weigh_distortion(seen, rounded_twice),
            "Every result is that of rounding e^(x-m) to %s before dividing by the sum." ADVISING
            "accuracy=staged",
            name);
    }
}

/* Terms further than some distance from the maximum are zero, and the rest are right. */
static void try_cutoff(ranking *list, const failed_row *seen) {
    double highest_lost = -INFINITY;
    double lowest_kept = INFINITY;
    for (size_t i = 0; i < seen->count; i++) {
        const bool is_zero = seen->y[i] == 0;
        if (model_rounds_to(seen, seen->op->first_output, i, model_element(seen, seen->whole, i))) {
            lowest_kept = is_zero ? lowest_kept : smaller(seen->x[i], lowest_kept);
        } else if (is_zero) {
            highest_lost = larger(seen->x[i], highest_lost);
        } else {
            return;
        }
    }
    const double distance = seen->whole.max - highest_lost;
    if (highest_lost < lowest_kept && lowest_kept < INFINITY && isfinite(distance)) {
        ranking_add(list, CAUSE_EXP_CUTOFF, fits_if(distance > 8),
                    "Every entry that is %.4g or more below the maximum gives 0, though the "
                    "format holds its result, and the others are right: the exponential is cut "
                    "off.",
                    distance);
    }
}

/* The least relative error of the exponentials that explains each element. */
static double excess_error(const failed_row *seen) {
    double worst = 0;
    for (size_t i = 0; i < seen->count && worst < 1; i++) {
        const span right = model_element(seen, seen->whole, i);
        if (!model_rounds_to(seen, seen->op->first_output, i, right)) {
            if (isnan(seen->y[i])) {
                return INFINITY;
            }
            const span got = model_unrounded(seen, seen->op->first_output, i);
            const double excess = larger(got.low - right.high, right.low - got.high) / right.high;
            worst = excess >= 0 ? larger(excess, worst) : INFINITY;
        }
    }
    return worst;
}

void consider_exponential(ranking *list, const failed_row *seen) {
    if (!failed_row_is_ordinary(seen) || seen->wrong->kind == FAILURE_SPECIAL) {
        return;
    }
    if (seen->y[seen->wrong->column] == 0 && !seen->truth_fits) {
        try_cutoff(list, seen);
    }
    /* In 16 bits, anything coarser could as well be a second rounding. */
    const double unit = seen->limits[seen->op->first_output].half_ulp;
    const double coarsest = dtypes[seen->y_format].bytes > 2 ? 0x1p-6 : unit / 4;
    const double excess = excess_error(seen);
    const bool sum_is_near =
        !seen->sum_alone || fabs(sum_log_error(seen)) < coarsest + sum_log_doubt(seen);
    if (excess < coarsest && sum_is_near && (excess > 0 || seen->sum_alone || seen->truth_fits)) {
        const bool by_elements =
            seen->wrong->tensor == seen->op->first_output && !seen->sum_alone && excess > 0;
        ranking_add(list, CAUSE_CRUDE_EXP, fits_if(by_elements),
                    "Results are off by a relative %.2g beyond their bound, each by another "
                    "amount, so the sum is not the cause: the exponential is less accurate than "
                    "claimed.",
                    excess);
    }
}
