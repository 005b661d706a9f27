/* Hypotheses that something other than the row's maximum is subtracted. */
#include "harness/diagnose/hypotheses.h"

enum { MOST_SLACK = 16 }; /* that could be meant */

/* e^x leaves the range of the arithmetic beyond this, one way or the other. */
static double exp_range(const failed_row *seen) {
    return floor(-log(flushed_below(seen->format)));
}

fit weigh_shift(const failed_row *seen, double shift) {
    const partial state = model_shifted(seen, seen->whole, shift);
    if (isnan(state.sum) || seen->first_nan < seen->count) {
        return RULED_OUT;
    }
    if (seen->truth_fits) { /* a term that the shift makes subnormal loses digits */
        const bool is_subnormal =
            seen->wrong->has_input && seen->x[seen->wrong->column] - shift < -exp_range(seen);
        return is_subnormal ? NOT_RULED_OUT : RULED_OUT;
    }
    /* Where the sum is subnormal, flushing and rounding decide the outputs. */
    if (state.sum > 0 && state.sum < 4 * (double)seen->count * seen->underflow) {
        return seen->op->maximum != 0 ? (model_fits(seen, state) ? FITS : RULED_OUT)
                                      : NOT_RULED_OUT;
    }
    if (seen->model->weigh_without != NULL && state.sum > 0 && state.sum < INFINITY) {
        return RULED_OUT; /* its log-sum-exp is then right, and the state decides no more */
    }
    return model_fits(seen, state) ? FITS : RULED_OUT;
}

void consider_shift(ranking *list, const failed_row *seen) {
    const double max = seen->whole.max;
    /* Ascending, so the explanation names the lowest start that the row cannot survive. */
    double starts[] = {-1e38, -1e30, -1e20, -1e9, -1e6, -65504, -5e4, -1e4, 0};
    size_t count = sizeof starts / sizeof *starts;
    if (seen->op->maximum != 0) {
        starts[0] = seen->value[seen->op->maximum][0];
        count = 1;
    }
    for (size_t i = 0; i < count; i++) {
        if (starts[i] > max && starts[i] <= 0 && (max > -INFINITY || seen->op->maximum != 0)) {
            ranking_add(list, CAUSE_FINITE_START, weigh_shift(seen, starts[i]),
                        "The row's maximum is %.9g, and the results are those of subtracting a "
                        "higher value, such as %g: the running maximum does not start from -inf.",
                        max, starts[i]);
        }
    }
    if (max > -INFINITY && max != 0) {
        /* So large a value also overflows a kernel that scales before it subtracts. */
        const fit how = weigh_shift(seen, 0);
        ranking_add(list, CAUSE_NO_MAXIMUM, how == FITS && max > 0x1p30 ? LAST_RESORT : how,
                    "The results are those of e^x, with the maximum, %.9g, not subtracted.", max);
    }
}

/* An exponential that overflows makes the sum infinite: it gives NaN, and the others 0. */
static fit weigh_overflow(const failed_row *seen) {
    double least_nan = INFINITY;
    double greatest_zero = -INFINITY;
    size_t zeros = 0;
    for (size_t i = 0; i < seen->count; i++) {
        const double got = seen->y[i];
        if (isnan(got)) {
            least_nan = smaller(seen->x[i], least_nan);
        } else if (got == 0) {
            greatest_zero = larger(seen->x[i], greatest_zero);
            zeros++;
        } else {
            return RULED_OUT;
        }
    }
    if (greatest_zero >= least_nan) {
        return RULED_OUT;
    }
    return fits_if(zeros > 0 && zeros < seen->count && greatest_zero > -INFINITY);
}

void consider_partial_maximum(ranking *list, const failed_row *seen) {
    const double max = seen->whole.max;
    if (seen->first_nan < seen->count || max == -INFINITY) {
        return;
    }
    if (seen->op->maximum != 0) {
        const double used = seen->value[seen->op->maximum][0];
        const bool overflowed =
            max - used > exp_range(seen) && !isfinite(seen->value[seen->main][0]);
        if (used < max && used >= smaller(seen->least, seen->earlier.max)) {
            const fit how = overflowed ? FITS : weigh_shift(seen, used);
            const bool may_lag = how == FITS && used == seen->earlier.max;
            ranking_add(list, CAUSE_PARTIAL_MAXIMUM, may_lag ? NOT_RULED_OUT : how,
                        "The maximum is given as %.9g, missing the %.9g in %s %zu, though the sum "
                        "has that term: the maximum is taken over part of the row.",
                        used, max, seen->noun, seen->whole.at);
        }
        return;
    }
    /* With nothing else to go by, a partial maximum is as good as a shift of 0. */
    const double lowest_shift = seen->masked > 0 ? smaller(seen->least, 0) : seen->least;
    if (max - lowest_shift < exp_range(seen) - log((double)seen->count)) {
        return;
    }
    fit how = RULED_OUT;
    if (seen->op->traits & OP_PROBABILITIES) {
        how = weigh_overflow(seen);
    } else if (main_output_is(seen, seen->model->element == NULL ? INFINITY : -INFINITY)) {
        how = FITS;
    } else if (main_output_is(seen, NAN)) {
        how = NOT_RULED_OUT;
    }
    ranking_add(list, CAUSE_PARTIAL_MAXIMUM, how,
                "The exponential of the %.9g in column %zu overflows: what is subtracted is the "
                "maximum of only part of the row.",
                max, seen->whole.at);
}

void consider_slack(ranking *list, const failed_row *seen) {
    const double offset = seen->value[seen->op->maximum][0] - seen->whole.max;
    contract other = *seen->claim;
    other.max_slack = ceil(fabs(offset) * 100) / 100;
    if (other.max_slack > seen->claim->max_slack && other.max_slack <= MOST_SLACK &&
        judge_passes(&other, seen->row, seen->truth)) {
        ranking_add(list, CAUSE_SLACK_MAXIMUM, FITS,
                    "The maximum is given %.3g too %s, and the rest follows from it." ADVISING
                    "max-slack=%g",
                    fabs(offset), offset > 0 ? "high" : "low", other.max_slack);
    }
}
