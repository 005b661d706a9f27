/* Hypotheses about how each result is computed and rounded, given the right state. */
#include "harness/diagnose/hypotheses.h"

/* Maps what an element may be to what a faulty kernel stores for it. */
typedef interval distortion(const failed_row *seen, interval right);

static double nearest(const failed_row *seen, double value) {
    return dtype_decode(seen->row->kind.format, dtype_encode(seen->row->kind.format, value));
}

static double toward_zero(const failed_row *seen, double value) {
    const format_id format = seen->row->kind.format;
    const uint32_t bits = dtype_encode(format, value);
    return dtype_decode(format, fabs(dtype_decode(format, bits)) > fabs(value) ? bits - 1 : bits);
}

static interval truncated(const failed_row *seen, interval right) {
    return (interval){toward_zero(seen, right.low), toward_zero(seen, right.high)};
}

static interval rounded_twice(const failed_row *seen, interval right) {
    const double sum = seen->whole.sum;
    const double room = 1 + seen->sum_error + seen->term_error;
    return (interval){nearest(seen, right.low * sum) / sum / room,
                      nearest(seen, right.high * sum) / sum * room};
}

static interval flushed(const failed_row *seen, interval right) {
    const double least = seen->limits[SLOT_Y].least_normal;
    return (interval){right.low < least ? 0 : right.low, right.high < least ? 0 : right.high};
}

/* The number of different wrong elements, up to CONVINCING, if it explains them all; or 0. */
static size_t count_explained(const failed_row *seen, distortion *distort) {
    double wrong[CONVINCING];
    size_t count = 0;
    for (size_t step = 0; step < seen->count; step++) {
        const size_t i = (seen->wrong->column + step) % seen->count;
        const interval right = model_element(seen, seen->whole, i);
        if (!model_rounds_to(seen, SLOT_Y, i, distort(seen, right))) {
            return 0;
        }
        if (!model_rounds_to(seen, SLOT_Y, i, right)) {
            count = note_distinct(wrong, count, CONVINCING, seen->x[i]);
        }
    }
    return count;
}

static fit weigh_distortion(const failed_row *seen, distortion *distort) {
    const size_t count = count_explained(seen, distort);
    return count == 0 ? RULED_OUT : fits_if(count == CONVINCING);
}

void consider_rounding(ranking *list, const inquiry *row) {
    const failed_row *seen = &row->seen;
    const char *name = dtypes[seen->row->kind.format].name;
    if (!failed_row_is_ordinary(seen) || seen->wrong->slot != SLOT_Y) {
        return;
    }
    if (row->truth_fits) { /* on a long row, the sum's bound hides an element's slight error */
        ranking_keep(list, CAUSE_TRUNCATION);
        ranking_keep(list, CAUSE_DOUBLE_ROUNDING);
        return;
    }
    if (seen->op != OP_LOG_SOFTMAX && count_explained(seen, flushed) > 0) {
        ranking_add(list, CAUSE_SUBNORMALS, FITS,
                    "Results below %.3g, the least normal %s, are flushed to zero, and the others "
                    "are right.",
                    seen->limits[SLOT_Y].least_normal, name);
    }
    ranking_add(list, CAUSE_TRUNCATION, weigh_distortion(seen, truncated),
                "Every result is the right one cut toward zero: the conversion to %s truncates "
                "instead of rounding to nearest.",
                name);
    if (seen->op == OP_SOFTMAX) {
        ranking_add(list, CAUSE_DOUBLE_ROUNDING, weigh_distortion(seen, rounded_twice),
                    "Every result is that of rounding e^(x-m) to %s before dividing by the sum, "
                    "which is what --accuracy staged declares.",
                    name);
    }
}

/* Terms further than some distance from the maximum are zero, and the rest are right. */
static void try_cutoff(ranking *list, const failed_row *seen) {
    double highest_lost = -INFINITY;
    double lowest_kept = INFINITY;
    for (size_t i = 0; i < seen->count; i++) {
        const bool is_zero = seen->got[SLOT_Y][i] == 0;
        if (model_rounds_to(seen, SLOT_Y, i, model_element(seen, seen->whole, i))) {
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
        const interval right = model_element(seen, seen->whole, i);
        if (!model_rounds_to(seen, SLOT_Y, i, right)) {
            if (isnan(seen->got[SLOT_Y][i])) {
                return INFINITY;
            }
            const interval got = model_unrounded(seen, SLOT_Y, i);
            const double excess = larger(got.low - right.high, right.low - got.high) / right.high;
            worst = excess >= 0 ? larger(excess, worst) : INFINITY;
        }
    }
    return worst;
}

void consider_exponential(ranking *list, const inquiry *row) {
    const failed_row *seen = &row->seen;
    if (!failed_row_is_ordinary(seen) || seen->wrong->kind == FAILURE_SPECIAL) {
        return;
    }
    if (seen->got[SLOT_Y][seen->wrong->column] == 0 && !row->truth_fits) {
        try_cutoff(list, seen);
    }
    /* In 16 bits, anything coarser could as well be a second rounding. */
    const double unit = seen->limits[SLOT_Y].half_ulp;
    const double coarsest = seen->row->kind.format == FORMAT_F32 ? 0x1p-6 : unit / 4;
    const double excess = excess_error(seen);
    const bool sum_is_near =
        !row->sum_alone || fabs(inquiry_error(row)) < coarsest + inquiry_doubt(row);
    if (excess < coarsest && sum_is_near && (excess > 0 || row->sum_alone || row->truth_fits)) {
        const bool by_elements = seen->wrong->slot == SLOT_Y && !row->sum_alone && excess > 0;
        ranking_add(list, CAUSE_CRUDE_EXP, fits_if(by_elements),
                    "Results are off by a relative %.2g beyond their bound, each by another "
                    "amount, so the sum is not the cause: the exponential is less accurate than "
                    "claimed.",
                    excess);
    }
}
