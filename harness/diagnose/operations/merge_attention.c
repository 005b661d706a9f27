/* A state decides lse but not y, so the judge is asked about y. */
#include "vectors/operations/merge_attention.h"
#include "harness/diagnose/hypotheses.h"

static void read_parts(failed_row *seen) {
    const int *declared = seen->claim->kind.convention;
    const double unit = declared[CONVENTION_LSE_BASE] == LSE_IN_BASE_2 ? M_LN2 : 1;
    for (size_t i = 0; i < seen->count; i++) {
        const bool is_marker =
            seen->x[i] == INFINITY && declared[CONVENTION_EMPTY_LSE] != EMPTY_IS_MINUS_INFINITY;
        seen->x[i] = is_marker ? -INFINITY : seen->x[i] * unit;
    }
    seen->main = PARTS_LSE;
    seen->value[PARTS_LSE][0] *= unit;
}

static fit weigh_without(const failed_row *seen, term_pattern left_out, partial rest) {
    if (rest.max != -INFINITY && !model_fits(seen, rest)) {
        return RULED_OUT;
    }
    batch fewer;
    const bool is_made = batch_repeat(&fewer, seen->row, 1);
    for (size_t i = 0; is_made && i < seen->count; i++) {
        if (i % left_out.period >= left_out.first && i % left_out.period < left_out.end) {
            array_set(batch_array(&fewer, PARTS_LSE_IN), i, -INFINITY);
        }
    }
    const bool passes = is_made && judge_passes(seen->claim, &fewer, NULL);
    batch_free(&fewer);
    return passes ? FITS : RULED_OUT;
}

/* True if y is right in the declared base, or in the other, whatever lse is. */
static bool outputs_pass(const failed_row *seen, bool in_other_base) {
    contract other = *seen->claim;
    other.kind.convention[CONVENTION_LSE_BASE] ^= in_other_base;
    reason unasked;
    const row_truth *truth = oracle_estimate(seen->truth, &other.kind, 0, &unasked);
    if (truth == NULL) {
        return false;
    }
    batch mended = *seen->row;
    mended.tensors[PARTS_LSE] = &(uint64_t){0};
    array_set(batch_array(&mended, PARTS_LSE), 0, truth->of[PARTS_LSE].value[0]);
    return judge_passes(&other, &mended, seen->truth);
}

static fit weigh_lse(const failed_row *seen, partial state) {
    return !model_fits(seen, seen->whole) && model_fits(seen, state) && outputs_pass(seen, false)
               ? FITS
               : RULED_OUT;
}

static void consider_bases(ranking *list, const failed_row *seen) {
    try_other_base(list, seen, weigh_lse);
    if (failed_row_is_ordinary(seen) && !outputs_pass(seen, false) && outputs_pass(seen, true)) {
        ranking_add(list, CAUSE_LOG_BASE, FITS, "The parts are weighted by powers of %s.",
                    seen->claim->kind.convention[CONVENTION_LSE_BASE] == LSE_IN_BASE_2 ? "e" : "2");
    }
}

static void consider_empty_parts(ranking *list, const failed_row *seen) {
    if (isnan(seen->whole.sum) || seen->masked == 0) {
        return;
    }
    if (!isnan(seen->value[PARTS_LSE][0])) {
        try_empty_outputs(list, seen);
    }
    if (main_output_is(seen, NAN) ||
        (failed_row_is_masked(seen) && isnan(seen->y[seen->wrong->column]))) {
        blame_empty_states(list, seen);
    }
}

static hypothesis *const hypotheses[] = {consider_conventions, consider_narrow_output,
                                         consider_bases,       consider_omissions,
                                         consider_shift,       consider_empty_parts,
                                         consider_laundering,  consider_prescaling,
                                         consider_class,       NULL};

const fault_model merge_attention_faults = {.hypotheses = hypotheses,
                                            .noun = "part",
                                            .read = read_parts,
                                            .weigh_without = weigh_without,
                                            .list_quantities = failed_row_list_merged};
