#include "harness/judge/row_sum.h"

enum { Y = STAGED_OUTPUT };

static void estimate(row_truth *truth, const batch *data, double *work) {
    const output_truth *y = &truth->of[Y];
    const row_sum found = row_sum_find(truth, data, work);
    if (!found.is_ordinary) {
        row_sum_fill_special(truth, data, -INFINITY);
        return;
    }
    const double logarithm = (double)found.logarithm;
    for (size_t i = 0; y->rest == NULL && i < y->count; i++) {
        y->value[i] = -y->distance[i] - logarithm;
    }
    const fine_logits *fine = &found.fine;
    for (size_t i = 0; y->rest != NULL && i < y->count; i++) {
        const long double rests =
            (fine->rest != NULL ? fine->rest[i] : 0) - (long double)fine->maximum_rest;
        truth_set(y, i, (fine->x[i] - (long double)fine->maximum) + rests - found.logarithm);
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
    return (bound){
        .expect = EXPECT_LOGARITHM,
        .absolute = logarithm + (log(facts->sum) + logarithm + 2 * arithmetic_shift(steps, facts)) *
                                    steps->rounding,
        .absolute_per_distance = expm1(2 * steps->rounding + arithmetic_late_scale(steps, facts)),
        .normalizer = sum,
        .has_limits = true,
        .limits = {-logarithms.high, -logarithms.low}};
}

static const char *explain(const batch *row) {
    return row_sum_explain(
        row,
        "An entry that is -inf or hidden gives -inf, and adds nothing to the sum of the others.");
}

const rules log_softmax_judging = {
    .arrays = {[Y] = WITH_DISTANCE}, .estimate = estimate, .bound = bound_of, .explain = explain};
