#include "harness/judge/row_sum.h"

enum { X, Y };

static void estimate(row_truth *truth, const batch *data, double *work) {
    const output_truth *y = &truth->of[Y];
    row_facts *facts = &truth->facts;
    if (!row_sum_survey(truth, data, work)) {
        y->value[0] = facts->has_nan ? NAN : facts->maximum;
        y->magnitude[0] = 0;
        return;
    }
    double *term = work + data->columns;
    terms_exponentials(term, term + data->columns, work, data->columns, facts->maximum, false);
    const double logarithm = terms_logarithm(facts, term, data->columns);
    y->value[0] = facts->maximum + logarithm;
    y->magnitude[0] = fabs(facts->maximum) + logarithm;
}

static bound bound_of(tensor_id tensor, const arithmetic *steps, const row_facts *facts) {
    (void)tensor;
    return row_is_special(facts)
               ? (bound){.expect = EXPECT_LOGARITHM}
               : row_sum_logarithm_bound(steps, facts, arithmetic_depth(steps, facts));
}

static const char *explain(const batch *row) {
    const row_facts seen = terms_survey_logits(row);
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
