#include "harness/diagnose/hypotheses.h"

enum {
    ARGMAX = 1 << OP_ARGMAX,
    ATTENTION = 1 << OP_MERGE_ATTENTION,
    EVERY_OP = (1 << OP_COUNT) - 1,
    WITH_SUM = EVERY_OP & ~ARGMAX,
    WITH_PLAIN_SUM = WITH_SUM & ~ATTENTION,
    WITH_EXPONENTIALS = 1 << OP_SOFTMAX | 1 << OP_FLASH_UPDATE
};

/* Of those that fit, the first is named, so a hypothesis comes before any that is more lenient. */
static const struct {
    hypothesis *suspect;
    unsigned operations;
} hypotheses[] = {{consider_index, ARGMAX},
                  {consider_conventions, EVERY_OP},
                  {consider_search, ARGMAX},
                  {consider_comparison, ARGMAX},
                  {consider_ties, ARGMAX},
                  {consider_overflow, WITH_PLAIN_SUM},
                  {consider_padding, WITH_PLAIN_SUM},
                  {consider_log_base, WITH_SUM},
                  {consider_log_softmax, 1 << OP_LOG_SOFTMAX},
                  {consider_rounding, WITH_EXPONENTIALS | 1 << OP_LOG_SOFTMAX},
                  {consider_omissions, EVERY_OP},
                  {consider_repeats, WITH_PLAIN_SUM},
                  {consider_shift, WITH_SUM},
                  {consider_partial_maximum, WITH_PLAIN_SUM},
                  {consider_masks, WITH_SUM},
                  {consider_laundering, WITH_SUM},
                  {consider_rescaling, WITH_PLAIN_SUM},
                  {consider_offset, WITH_PLAIN_SUM},
                  {consider_floor, WITH_EXPONENTIALS},
                  {consider_misplacing, WITH_EXPONENTIALS | 1 << OP_LOG_SOFTMAX},
                  {consider_narrow_input, WITH_PLAIN_SUM & ~(1 << OP_MERGE)},
                  {consider_scale, WITH_EXPONENTIALS},
                  {consider_prescaling, WITH_SUM},
                  {consider_depth, WITH_PLAIN_SUM},
                  {consider_narrow_sum, WITH_PLAIN_SUM},
                  {consider_exponential, WITH_EXPONENTIALS},
                  {consider_class, WITH_SUM}};

static bool has_a_number(const failed_row *seen) {
    for (size_t i = 0; i < batch_width(seen->row, seen->main); i++) {
        if (isfinite(seen->got[seen->main][i]) && seen->got[seen->main][i] != 0) {
            return true;
        }
    }
    return false;
}

fit inquiry_weigh(const inquiry *row, partial state) {
    const failed_row *seen = &row->seen;
    if (row->truth_fits || !model_fits(seen, state)) {
        return RULED_OUT;
    }
    if (seen->op == OP_ARGMAX) { /* among ties and NaNs, any pick looks like a partial search */
        return fits_if(state.max < seen->whole.max && seen->first_nan == seen->count);
    }
    if (row->sum_alone) {
        const double guesses = smaller((double)seen->count, 16);
        return fits_if(fabs(inquiry_error(row)) > 8 * guesses * inquiry_doubt(row));
    }
    /* A supposed sum that all but underflows is so uncertain that it would fit anything. */
    return fits_if(has_a_number(seen) &&
                   larger(seen->sum_error, model_sum_error(seen, state)) < 0.01);
}

bool hypotheses_try(ranking *list, const contract *claim, const batch *data, const failure *wrong) {
    batch declared = *data;
    declared.kind = claim->kind;
    inquiry row = {0};
    const bool gathered = failed_row_read(&row.seen, claim, &declared, wrong);
    if (gathered) {
        row.truth_fits =
            claim->kind.op != OP_MERGE_ATTENTION && model_fits(&row.seen, row.seen.whole);
        row.sum_alone = !row.truth_fits && model_sum_alone(&row.log_factor, &row.seen);
    }
    for (size_t i = 0; gathered && i < sizeof hypotheses / sizeof *hypotheses; i++) {
        if (hypotheses[i].operations >> claim->kind.op & 1U) {
            hypotheses[i].suspect(list, &row);
        }
    }
    failed_row_free(&row.seen);
    return gathered;
}
