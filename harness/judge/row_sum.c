#include "harness/judge/row_sum.h"

bool row_sum_survey(row_truth *truth, const batch *data, double *work) {
    array_decode(work, batch_array(data, data->kind.op->logits));
    terms_survey(&truth->facts, work, data->columns);
    truth->margin = terms_margin(data->columns);
    return !row_is_special(&truth->facts);
}

void row_sum_fill_special(row_truth *truth, const batch *data, double nothing) {
    const output_truth *y = &truth->of[data->kind.op->main];
    const bool gives_zero = row_is_masked(&truth->facts) &&
                            data->kind.convention[CONVENTION_MASKED_ROW] == MASKED_GIVES_ZERO;
    terms_fill(y->value, y->count, gives_zero ? nothing : NAN);
    terms_fill(y->distance, y->count, INFINITY);
}

const char *row_sum_explain(const batch *row, const char *masked_entry) {
    const row_facts seen = terms_survey_logits(row);
    if (seen.has_nan) {
        return "A NaN anywhere makes the whole row NaN, -inf entries included.";
    }
    if (seen.has_plus_infinity) {
        return "A +inf makes the whole row NaN: it is the maximum m, and inf - inf has no value.";
    }
    if (seen.live == 0) {
        return row->kind.convention[CONVENTION_MASKED_ROW] == MASKED_GIVES_NAN
                   ? "A row of all -inf is 0/0, so a convention decides. Under masked-row nan "
                     "(PyTorch, JAX, MLX) it is NaN. Attention kernels give probability 0: "
                     "masked-row zero."
                   : "A row of all -inf is 0/0, so a convention decides. Under masked-row zero "
                     "(attention kernels) each probability is 0. PyTorch gives NaN: masked-row "
                     "nan.";
    }
    return seen.has_masked ? masked_entry : NULL;
}

bound row_sum_logarithm_bound(const arithmetic *steps, const row_facts *facts, double depth) {
    const double sum = arithmetic_normalizer(steps, facts, depth);
    const double logarithm = arithmetic_logarithm(steps, facts, sum);
    const double result = fabs(facts->maximum + log(facts->sum)) + logarithm;
    const span logarithms = arithmetic_logarithm_limits(steps, facts);
    const double rounding = 2 * steps->rounding * (fabs(facts->maximum) + logarithms.high);
    return (bound){.expect = EXPECT_LOGARITHM,
                   .absolute = logarithm + result * steps->rounding,
                   .normalizer = sum,
                   .has_limits = true,
                   .limits = {facts->maximum + logarithms.low - rounding,
                              facts->maximum + logarithms.high + rounding}};
}
