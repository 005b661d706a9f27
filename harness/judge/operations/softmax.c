#include "harness/judge/row_sum.h"
#include "vectors/simd.h"

enum { X, Y };

VECTORIZED static void estimate(row_truth *truth, const batch *data, double *work) {
    (void)work; /* the logits are turned into results where they lie, which spares the cache */
    const output_truth *y = &truth->of[Y];
    if (!row_sum_survey(truth, data, y->value)) {
        row_sum_fill_special(truth, data, 0);
        return;
    }
    terms_exponentials(y->value, y->distance, y->value, y->count, truth->facts.maximum, false);
    truth->facts.sum = terms_total(y->value, y->count);
    const double reciprocal = 1 / truth->facts.sum;
    for (size_t i = 0; i < y->count; i++) {
        y->value[i] *= reciprocal;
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
                   .relative_per_distance = steps->per_distance,
                   .absolute = scaled + steps->exponential_underflow,
                   .common = common,
                   .normalizer = common,
                   .has_limits = true,
                   .limits = {least, 1 / sums.low}};
}

static const char *explain(const batch *row) {
    return row_sum_explain(
        row, "A -inf entry gives exactly 0, and adds nothing to the sum of the others.");
}

const rules softmax_judging = {
    .arrays = {[Y] = WITH_DISTANCE}, .estimate = estimate, .bound = bound_of, .explain = explain};
