#include "vectors/operations/merge_attention.h"
#include "harness/judge/parts.h"
#include "harness/judge/row_sum.h"

static bool uses_base_2(const signature *kind) {
    return kind->convention[CONVENTION_LSE_BASE] == LSE_IN_BASE_2;
}

static void estimate(row_truth *truth, const batch *data, double *work) {
    const size_t count = data->parts;
    const int marker = data->kind.convention[CONVENTION_EMPTY_LSE];
    const output_truth *merged = &truth->of[PARTS_LSE];
    row_facts *facts = &truth->facts;
    double *lse = work, *term = work + count, *distance = work + 2 * count;
    array_decode(lse, batch_array(data, PARTS_LSE_IN));
    for (size_t part = 0; part < count && marker != EMPTY_IS_MINUS_INFINITY; part++) {
        lse[part] = lse[part] == INFINITY ? -INFINITY : lse[part];
    }
    terms_survey(facts, lse, count);
    terms_set_margin(truth, &data->kind, count);
    if (row_is_special(facts)) {
        const double empty = marker == EMPTY_IS_PLUS_INFINITY ? INFINITY : -INFINITY;
        parts_fill(truth, data, row_is_broken(facts) ? NAN : 0);
        merged->value[0] = row_is_broken(facts) ? NAN : empty;
        merged->magnitude[0] = 0;
        return;
    }

    const parts_row parts = {
        {.x = lse, .count = count, .maximum = facts->maximum, .base_2 = uses_base_2(&data->kind)},
        term,
        distance,
        false};
    exponentials_find(term, distance, lse, count, facts->maximum, parts.logits.base_2);
    long double logarithm = terms_logarithm(facts, term, count);
    if (truth_is_fine(&data->kind)) {
        size_t top = 0;
        while (lse[top] != facts->maximum) {
            top++;
        }
        logarithm = log1pl(terms_fine_total(&parts.logits, top, NULL));
    }
    logarithm *= parts.logits.base_2 ? M_LOG2El : 1;
    truth_set(merged, 0, facts->maximum + logarithm);
    merged->magnitude[0] = fabs(facts->maximum) + (double)logarithm;
    facts->maximum *= parts.logits.base_2 ? M_LN2 : 1; /* bounds are derived in natural units */
    parts_average(truth, data, &parts, work + 3 * count);
}

static bound bound_output(const arithmetic *steps, const row_facts *facts, double depth) {
    /* The weights may be e^(lse_i - lse), which inherit the error of the merged logarithm. */
    const double sum = steps->claim->prescaled
                           ? row_sum_logarithm_bound(steps, facts, depth).absolute +
                                 steps->per_distance * log(facts->sum)
                           : arithmetic_normalizer(steps, facts, depth);
    return parts_bound(steps, facts, depth, sum);
}

static bound bound_of(tensor_id tensor, const arithmetic *steps, const row_facts *seen) {
    const signature *kind = &steps->claim->kind;
    /* Parts that are merged by way of their logarithms take no exact step. */
    row_facts own = *seen;
    own.grain = steps->claim->prescaled ? 0 : own.grain;
    const row_facts *facts = &own;
    if (row_is_special(facts)) {
        const bool any_marker = tensor == PARTS_LSE && row_is_masked(facts) &&
                                kind->convention[CONVENTION_EMPTY_LSE] == EMPTY_IS_EITHER;
        return (bound){.expect = any_marker ? EXPECT_ANY_INFINITY : EXPECT_NUMBER};
    }
    const double depth = (double)(facts->live - 1); /* parts are usually taken one after another */
    if (tensor == PARTS_Y) {
        return bound_output(steps, facts, depth);
    }
    bound limit = row_sum_logarithm_bound(steps, facts, depth);
    const double unit = uses_base_2(kind) ? M_LOG2E : 1;
    limit.absolute *= unit;
    limit.has_limits = !bound_is_conclusive(&limit); /* the change of base is not exact */
    limit.limits = (span){limit.limits.low * unit, limit.limits.high * unit};
    return limit;
}

/* A row that passes shows the declared base or marker, if the other would give something else. */
static void note_conventions(profile *seen, const batch *row, const row_facts *facts,
                             bool conclusive, bool fails) {
    if (row_is_masked(facts)) {
        const double marker = batch_value(row, PARTS_LSE, 0);
        profile_note(seen, CONVENTION_EMPTY_LSE, EMPTY_IS_MINUS_INFINITY, marker == -INFINITY);
        profile_note(seen, CONVENTION_EMPTY_LSE, EMPTY_IS_PLUS_INFINITY, marker == INFINITY);
    } else if (!row_is_broken(facts) && facts->sum > 1.5 && fabs(facts->maximum) < 4 &&
               conclusive) {
        profile_note(seen, CONVENTION_LSE_BASE, row->kind.convention[CONVENTION_LSE_BASE], !fails);
    }
}

static const char *explain(const batch *row) {
    const double lse = batch_value(row, PARTS_LSE, 0);
    if (isnan(lse)) {
        return "A log-sum-exp that is NaN, or +inf where that is not the empty marker, gives NaN.";
    }
    return isinf(lse) ? "Every part is empty, so the output is 0 and the log-sum-exp is the marker."
                      : NULL;
}

const rules merge_attention_judging = {
    .arrays =
        {[PARTS_Y] = WITH_DISTANCE | WITH_MAGNITUDE | WITH_MASS, [PARTS_LSE] = WITH_MAGNITUDE},
    .estimate = estimate,
    .bound = bound_of,
    .has_separate_columns = true,
    .note_conventions = note_conventions,
    .explain = explain};
