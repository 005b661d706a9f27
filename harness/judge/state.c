#include "harness/judge/state.h"

#include "vectors/stage.h"

#include <math.h>

void state_tidy(double *maximum, double *sum) {
    if (!(*sum >= 0 && *sum < INFINITY)) {
        *maximum = NAN;
    } else if (*maximum < INFINITY && (*sum == 0 || *maximum == -INFINITY)) {
        *maximum = -INFINITY;
        *sum = 0;
    }
}

void state_find_terms(row_truth *truth, const signature *kind, double *term, double *distance,
                      const double *x, size_t count) {
    row_facts *facts = &truth->facts;
    terms_survey(facts, x, count);
    terms_set_margin(truth, kind, count);
    if (row_is_special(facts)) {
        terms_fill(term, count, row_is_broken(facts) ? NAN : 0);
        terms_fill(distance, count, INFINITY);
    } else {
        exponentials_find(term, distance, x, count, facts->maximum, false);
    }
}

void state_fit_grain(row_facts *facts, double sum) {
    while (facts->grain > 0 && isfinite(sum) && sum / facts->grain != floor(sum / facts->grain)) {
        facts->grain /= 2;
    }
}

void state_set(row_truth *truth, const operation *op, const double *term, size_t count) {
    truth->facts.sum = exponentials_total(term, count);
    truth->of[op->main].value[0] = truth->facts.sum;
    truth->of[op->maximum].value[0] = row_is_broken(&truth->facts) ? NAN : truth->facts.maximum;
}

bound state_bound(tensor_id output, const arithmetic *steps, const row_facts *facts) {
    if (output == steps->claim->kind.op->maximum) {
        if (row_is_broken(facts)) {
            return (bound){.expect = EXPECT_NOTHING};
        }
        const double slack = steps->claim->max_slack;
        if (row_is_masked(facts)) {
            return (bound){.expect = slack > 0 ? EXPECT_BELOW_INFINITY : EXPECT_EMPTY_MAX};
        }
        /* A step of the stage may underflow, and so may the quotient in its cap. */
        const double lost =
            stage_terms(&steps->claim->kind) == 0
                ? 0
                : (steps->rounding_underflow + steps->flushing) * (facts->stage.softcap + 2);
        const double off =
            arithmetic_logits(steps, facts).near + lost +
            (slack > 0 ? slack + 2 * steps->rounding * (fabs(facts->maximum) + slack) : 0);
        return (bound){.expect = off > 0 ? EXPECT_NEAR : EXPECT_COPY, .absolute = off};
    }
    if (row_is_special(facts)) {
        return (bound){.expect = EXPECT_NONNEGATIVE};
    }
    error_bound sum = arithmetic_sum(steps, facts, arithmetic_depth(steps, facts));
    sum.relative +=
        arithmetic_logits(steps, facts).near; /* of the maximum that it is counted from */
    return (bound){.expect = EXPECT_NONNEGATIVE,
                   .relative = sum.relative,
                   .absolute = sum.absolute,
                   .normalizer = sum.relative,
                   .has_limits = true,
                   .limits = arithmetic_sum_limits(steps, facts)};
}

const char *state_explain(const batch *row) {
    const double sum = batch_value(row, row->kind.op->main, 0);
    if (isnan(sum)) {
        return "A NaN or +inf in the data makes the sum NaN. The other outputs are then not "
               "judged.";
    }
    return sum == 0 ? "Nothing was added, so the state is the empty one, (-inf, 0). The lowest "
                      "finite value may stand for -inf there."
                    : NULL;
}
