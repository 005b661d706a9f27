/* Hypotheses about logarithms: where they are taken, and in which base. */
#include "harness/diagnose/hypotheses.h"

/* True if each element is the logarithm of its probability, held in `format`. */
static bool is_log_of_probability(const failed_row *seen, format_id format) {
    const double least = larger(dtype_ulp(format, 0), seen->underflow);
    const double room = 1 + dtype_ulp(format, 1) / 2 + seen->term_error;
    for (size_t step = 0; step < seen->count; step++) {
        const size_t i = (seen->wrong->column + step) % seen->count;
        const interval right = model_element(seen, seen->whole, i);
        const double slack = seen->steps.per_distance * smaller(-right.low, MODEL_FARTHEST);
        const interval stored = {log(larger(exp(right.low) / room - least, 0)) - slack,
                                 log(exp(right.high) * room + least) + slack};
        const bool too_low = seen->got[SLOT_Y][i] < log(dtype_ulp(format, 0)) - 1;
        if (!model_rounds_to(seen, SLOT_Y, i, stored) ||
            (too_low && seen->got[SLOT_Y][i] > -INFINITY)) {
            return false;
        }
    }
    return true;
}

static void try_added_first(ranking *list, const inquiry *row, format_id format) {
    const failed_row *seen = &row->seen;
    const double total = seen->whole.max + log(seen->whole.sum);
    if (dtype_ulp(format, total) < seen->sum_error / 2) { /* its rounding would go unnoticed */
        ranking_keep(list, CAUSE_LOG_SUM_ADDED_FIRST);
        return;
    }
    /* The sum's own error may tip the rounding either way. */
    for (int side = -1; side <= 1; side++) {
        const double rounded =
            dtype_decode(format, dtype_encode(format, total + side * seen->sum_error));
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

void consider_log_softmax(ranking *list, const inquiry *row) {
    const failed_row *seen = &row->seen;
    if (!failed_row_is_ordinary(seen)) {
        return;
    }
    if (row->truth_fits) {
        ranking_keep(list, CAUSE_LOG_SUM_ADDED_FIRST);
        ranking_keep(list, CAUSE_LOG_OF_SOFTMAX);
        return;
    }
    try_added_first(list, row, FORMAT_F32);
    const format_id formats[] = {FORMAT_F32, seen->row->kind.format};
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

/* True if merge_attention's y is right in base `base`, whatever lse is. */
static bool outputs_pass_in(const failed_row *seen, int base) {
    contract other = *seen->claim;
    other.kind.convention[CONVENTION_LSE_BASE] = base;
    reason unasked;
    const row_truth *truth = oracle_estimate(seen->truth, &other.kind, 0, &unasked);
    if (truth == NULL) {
        return false;
    }
    uint32_t right = dtype_encode(FORMAT_F32, truth->slot[SLOT_LSE].value[0]);
    batch mended = *seen->row;
    mended.bits[SLOT_LSE] = &right;
    return judge_passes(&other, &mended, seen->truth);
}

void consider_log_base(ranking *list, const inquiry *row) {
    const failed_row *seen = &row->seen;
    if (!failed_row_is_ordinary(seen) || seen->main == SLOT_SUM) {
        return;
    }
    const int declared = seen->claim->kind.convention[CONVENTION_LSE_BASE];
    const bool is_binary = declared == LSE_IN_BASE_2;
    const char *other = is_binary ? "e" : "2";
    partial mixed = seen->whole;
    mixed.sum = pow(mixed.sum, is_binary ? M_LN2 : M_LOG2E);
    const bool has_parts = seen->op == OP_MERGE_ATTENTION;
    const bool lse_is_wrong = has_parts ? !model_fits(seen, seen->whole) : !row->truth_fits;
    if (seen->op != OP_SOFTMAX && lse_is_wrong && model_fits(seen, mixed) &&
        (!has_parts || outputs_pass_in(seen, declared))) {
        ranking_add(list, CAUSE_LOG_BASE, has_parts ? FITS : inquiry_weigh(row, mixed),
                    "The logarithm of the sum is taken in base %s, and the rest is right.", other);
    }
    if (has_parts && !outputs_pass_in(seen, declared) && outputs_pass_in(seen, !declared)) {
        ranking_add(list, CAUSE_LOG_BASE, FITS, "The parts are weighted by powers of %s.", other);
    }
}
