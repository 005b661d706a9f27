#include "harness/judge/row_sum.h"

enum { Y = STAGED_OUTPUT };

static void estimate(row_truth *truth, const batch *data, double *work) {
    const output_truth *y = &truth->of[Y];
    const row_facts *facts = &truth->facts;
    const row_sum found = row_sum_find(truth, data, work);
    const long double special = facts->has_nan ? NAN : facts->maximum;
    truth_set(y, 0, found.is_ordinary ? found.maximum + found.logarithm : special);
    y->magnitude[0] =
        (double)(fabsl(found.maximum) + found.logarithm) + row_doubts_its_logits(facts);
}

static bound bound_of(tensor_id tensor, const arithmetic *steps, const row_facts *facts) {
    (void)tensor;
    return row_is_special(facts)
               ? (bound){.expect = EXPECT_LOGARITHM}
               : row_sum_logarithm_bound(steps, facts, arithmetic_depth(steps, facts));
}

static const char *explain(const batch *row) {
    const row_facts seen = logits_survey(row);
    if (seen.has_nan) {
        return "A NaN wins over everything, +inf included.";
    }
    if (seen.has_plus_infinity) {
        return "A +inf makes the sum infinite, so the result is +inf, not NaN.";
    }
    return seen.live == 0 ? "A row that is empty or all -inf sums to 0, whose logarithm is -inf."
                          : NULL;
}

const rules logsumexp_judging = {
    .arrays = {[Y] = WITH_MAGNITUDE}, .estimate = estimate, .bound = bound_of, .explain = explain};
