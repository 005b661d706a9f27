#include "harness/judge/row_sum.h"

enum { X, Y };

static void estimate(row_truth *truth, const batch *data, double *work) {
    if (!row_sum_survey(truth, data, work)) {
        row_sum_fill_special(truth, data, -INFINITY);
        return;
    }
    const output_truth *y = &truth->of[Y];
    terms_exponentials(y->value, y->distance, work, y->count, truth->facts.maximum, false);
    const double logarithm = terms_logarithm(&truth->facts, y->value, y->count);
    for (size_t i = 0; i < y->count; i++) {
        y->value[i] = -y->distance[i] - logarithm;
    }
}

static bound bound_of(tensor_id tensor, const arithmetic *steps, const row_facts *facts) {
    (void)tensor;
    if (row_is_special(facts)) {
        return (bound){.expect = EXPECT_LOGARITHM};
    }
    const double sum = arithmetic_normalizer(steps, facts, arithmetic_depth(steps, facts));
    const double logarithm = arithmetic_logarithm(steps, facts, sum);
    const span logarithms = arithmetic_logarithm_limits(steps, facts);
    /* x-m is rounded, and so is its difference with the logarithm. Nothing grows with |m|. */
    return (bound){.expect = EXPECT_LOGARITHM,
                   .absolute = logarithm + (log(facts->sum) + logarithm) * steps->rounding,
                   .absolute_per_distance = expm1(2 * steps->rounding),
                   .normalizer = sum,
                   .has_limits = true,
                   .limits = {-logarithms.high, -logarithms.low}};
}

static const char *explain(const batch *row) {
    return row_sum_explain(row,
                           "A -inf entry gives -inf, and adds nothing to the sum of the others.");
}

const rules log_softmax_judging = {
    .arrays = {[Y] = WITH_DISTANCE}, .estimate = estimate, .bound = bound_of, .explain = explain};
