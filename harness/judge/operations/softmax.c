#include "harness/judge/row_sum.h"
#include "vectors/simd.h"

enum { Y = STAGED_OUTPUT };

VECTORIZED static void estimate(row_truth *truth, const batch *data, double *work) {
    const output_truth *y = &truth->of[Y];
    const row_sum found = row_sum_find(truth, data, work);
    if (!found.is_ordinary) {
        row_sum_fill_special(truth, data, 0);
        return;
    }
    const double reciprocal = 1 / truth->facts.sum;
    for (size_t i = 0; y->rest == NULL && i < y->count; i++) {
        y->value[i] *= reciprocal;
    }
    for (size_t i = 0; y->rest != NULL && i < y->count; i++) {
        truth_set(y, i, truth_at(y, i) / found.sum);
    }
}

static bound bound_of(tensor_id tensor, const arithmetic *steps, const row_facts *facts) {
    (void)tensor;
    if (row_is_special(facts)) {
        return (bound){.expect = EXPECT_NONNEGATIVE};
    }
    const double sum = arithmetic_normalizer(steps, facts, arithmetic_depth(steps, facts));
    /* Dividing by the sum may be multiplying by its reciprocal, which f16 can hold only roughly. */
    const double lost = steps->reciprocal_underflow * facts->sum;
    const double common = sum + steps->division + (lost < 1 ? -log1p(-lost) : INFINITY);
    const error_bound term = arithmetic_term(steps, facts);
    const double relative = term.relative + steps->division;
    /* What a term loses to underflow is divided by the sum; what the quotient loses is not. */
    const double scaled = term.absolute * exp(fmin(common + relative, 200)) / facts->sum;
    const span sums = arithmetic_sum_limits(steps, facts);
    const double least =
        sums.low * exp(-2 * steps->division) / sums.high - steps->reciprocal_underflow;
    return (bound){.expect = EXPECT_NONNEGATIVE,
                   .relative = relative,
                   .relative_per_distance =
                       steps->per_distance + arithmetic_late_scale(steps, facts),
                   .absolute = scaled + steps->exponential_underflow,
                   .common = common,
                   .normalizer = common,
                   .has_limits = true,
                   .limits = {least, 1 / sums.low}};
}

static const char *explain(const batch *row) {
    return row_sum_explain(row, "An entry that is -inf or hidden gives exactly 0, and adds nothing "
                                "to the sum of the others.");
}

const rules softmax_judging = {
    .arrays = {[Y] = WITH_DISTANCE}, .estimate = estimate, .bound = bound_of, .explain = explain};
