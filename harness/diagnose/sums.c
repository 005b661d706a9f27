/* Hypotheses that every term is there, and the sum is still wrong. */
#include "harness/diagnose/hypotheses.h"

enum { MOST_LANES = 1024, MOST_SIMULATED = 1 << 14 };

/* The state if `lanes` lanes take turns at `step` terms, and none rescales what it has summed. */
static partial without_rescaling(const failed_row *seen, size_t lanes, size_t step) {
    partial total = PARTIAL_EMPTY;
    for (size_t lane = 0; lane < lanes; lane++) {
        partial mine = lane == 0 ? seen->earlier : PARTIAL_EMPTY;
        for (size_t first = lane * step; first < seen->count; first += lanes * step) {
            const partial next = partial_of(seen, first, first + step);
            mine.max = larger(next.max, mine.max);
            mine = partial_merge(seen, mine, next);
        }
        total = partial_merge(seen, total, mine);
    }
    return total;
}

static void try_unscaled(ranking *list, const failed_row *seen, size_t lanes, size_t step) {
    if (list->fits[CAUSE_NOT_RESCALED] != FITS && lanes * step < seen->count) {
        ranking_add(list, CAUSE_NOT_RESCALED,
                    model_weigh(seen, without_rescaling(seen, lanes, step)),
                    "The sum is %.6g times too large, exactly as if %zu lane%s took %zu %s%s at a "
                    "time and did not rescale the earlier sum when the maximum rose.",
                    exp(sum_log_error(seen)), lanes, lanes > 1 ? "s" : "", step, seen->noun,
                    step > 1 ? "s" : "");
    }
}

void consider_rescaling(ranking *list, const failed_row *seen) {
    if (!seen->sum_alone || sum_log_error(seen) <= 0) {
        return;
    }
    if (seen->earlier.max > -INFINITY &&
        model_weigh(seen, without_rescaling(seen, 1, seen->count + 1)) != RULED_OUT) {
        ranking_add(list, CAUSE_NOT_RESCALED, FITS,
                    "The sum is exactly the earlier sum plus the tile's: it is not rescaled when "
                    "the maximum rises from %.9g to %.9g.",
                    seen->earlier.max, seen->whole.max);
    }
    for (size_t step = 1; seen->count <= MOST_SIMULATED && step < seen->count; step *= 2) {
        try_unscaled(list, seen, 1, step);
        for (size_t lanes = 32; step <= 16 && lanes <= MOST_LANES; lanes *= 2) {
            try_unscaled(list, seen, lanes, step);
        }
    }
    /* However the terms are shared out, none counts for more than its weight. */
    double most = seen->earlier.sum;
    for (size_t i = 0; i < seen->count; i++) {
        most += seen->x[i] == -INFINITY ? 0 : (seen->weight != NULL ? seen->weight[i] : 1);
    }
    if (seen->log_factor.low <= log(most / seen->whole.sum) + seen->sum_error) {
        ranking_keep(list, CAUSE_NOT_RESCALED);
    }
}

void consider_overflow(ranking *list, const failed_row *seen) {
    partial state = seen->whole;
    state.sum = INFINITY;
    if (seen->format == FORMAT_F16 && failed_row_is_ordinary(seen) &&
        isinf(dtype_round(FORMAT_F16, seen->whole.sum)) && model_fits(seen, state)) {
        ranking_add(list, CAUSE_SUM_OVERFLOW, FITS,
                    "The results are those of an infinite sum, and %.6g is beyond f16: the sum is "
                    "held in that format.",
                    seen->whole.sum);
    }
}

void consider_offset(ranking *list, const failed_row *seen) {
    static const double offsets[] = {1, 1e-3, 1e-4, 1e-5, 1e-6};
    if (seen->truth_fits) {
        ranking_keep(list, CAUSE_SUM_OFFSET);
    }
    for (size_t i = 0; seen->sum_alone && i < sizeof offsets / sizeof *offsets; i++) {
        partial state = seen->whole;
        state.sum += offsets[i];
        if (model_fits(seen, state)) {
            const bool tells = offsets[i] / state.sum > 4 * sum_log_doubt(seen);
            ranking_add(list, CAUSE_SUM_OFFSET, fits_if(tells),
                        "The sum is exactly %g too large: it does not start from 0, or has an "
                        "epsilon added. It is at least 1, so it needs none." ADVISING "epsilon=%g",
                        offsets[i], offsets[i]);
        }
    }
}

void consider_narrow_sum(ranking *list, const failed_row *seen) {
    if (seen->truth_fits) {
        ranking_keep(list, CAUSE_NARROW_SUM);
    }
    if (!seen->sum_alone) {
        return;
    }
    const format_id storage = seen->format;
    const double unit = dtype_ulp(storage == FORMAT_F16 ? FORMAT_F16 : FORMAT_BF16, 1) / 2;
    const double least = larger(larger(seen->log_factor.low, -seen->log_factor.high), 0);
    const double error = fabs(sum_log_error(seen));
    if (least > unit * (arithmetic_depth(&seen->steps, &(row_facts){.length = seen->count,
                                                                    .live = seen->count + 1}))) {
        return;
    }
    /* A whole number of terms of 1 sums exactly in 16 bits, as far as they reach. */
    const bool is_exact = seen->least == seen->whole.max && seen->weight == NULL &&
                          seen->earlier.sum == 0 && seen->whole.sum * unit <= 1;
    if (!is_exact) {
        ranking_add(list, CAUSE_NARROW_SUM, fits_if(least > unit / 64 && error < 2 * unit),
                    "Only the sum is off, by a relative %+.2g. That is the size of error that "
                    "comes of passing the sum, or parts of it, through a 16-bit format.",
                    expm1(sum_log_error(seen)));
    }
}

void try_other_base(ranking *list, const failed_row *seen,
                    fit (*weigh)(const failed_row *seen, partial state)) {
    const bool is_binary = seen->claim->kind.convention[CONVENTION_LSE_BASE] == LSE_IN_BASE_2;
    partial mixed = seen->whole;
    mixed.sum = pow(mixed.sum, is_binary ? M_LN2 : M_LOG2E);
    if (failed_row_is_ordinary(seen)) {
        ranking_add(list, CAUSE_LOG_BASE, weigh(seen, mixed),
                    "The logarithm of the sum is taken in base %s, and the rest is right.",
                    is_binary ? "e" : "2");
    }
}

void consider_log_base(ranking *list, const failed_row *seen) {
    try_other_base(list, seen, model_weigh);
}
