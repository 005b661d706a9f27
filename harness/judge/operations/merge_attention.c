#include "vectors/operations/merge_attention.h"
#include "harness/judge/row_sum.h"
#include "vectors/simd.h"

/* A part further from the maximum weighs less than any format's underflow error. */
static const double FARTHEST_PART = 110;

static bool uses_base_2(const signature *kind) {
    return kind->convention[CONVENTION_LSE_BASE] == LSE_IN_BASE_2;
}

static void fill_special(row_truth *truth, int marker) {
    const output_truth *y = &truth->of[PARTS_Y];
    const bool broken = row_is_broken(&truth->facts);
    const double empty = marker == EMPTY_IS_PLUS_INFINITY ? INFINITY : -INFINITY;
    terms_fill(y->value, y->count, broken ? NAN : 0);
    truth->of[PARTS_LSE].value[0] = broken ? NAN : empty;
    truth->of[PARTS_LSE].magnitude[0] = 0;
}

/* Adds one part. y->distance gathers the distances weighted by the magnitudes. */
static void add_part(const output_truth *y, const double *output, double weight, double distance) {
    const double near = smaller(distance, FARTHEST_PART);
    for (size_t i = 0; i < y->count; i++) {
        /* No weight is truly zero, so an infinite output stays infinite. */
        const double share = isfinite(output[i]) ? weight * output[i] : output[i];
        y->value[i] += share;
        y->magnitude[i] += fabs(share);
        y->distance[i] += fabs(share) * near;
        y->mass[i] += fabs(output[i]);
    }
}

static void estimate(row_truth *truth, const batch *data, double *work) {
    const size_t parts = data->parts;
    const int marker = data->kind.convention[CONVENTION_EMPTY_LSE];
    const output_truth *y = &truth->of[PARTS_Y];
    const array x = batch_array(data, PARTS_X);
    row_facts *facts = &truth->facts;
    double *lse = work;
    double *term = work + parts;
    double *distance = work + 2 * parts;
    double *output = work + 3 * parts;
    double *const sums[] = {y->value, y->magnitude, y->distance, y->mass};
    for (size_t i = 0; i < sizeof sums / sizeof *sums; i++) {
        terms_fill(sums[i], y->count, 0);
    }
    array_decode(lse, batch_array(data, PARTS_LSE_IN));
    for (size_t part = 0; part < parts && marker != EMPTY_IS_MINUS_INFINITY; part++) {
        lse[part] = lse[part] == INFINITY ? -INFINITY : lse[part];
    }
    terms_survey(facts, lse, parts);
    truth->margin = terms_margin(parts) + (double)parts * 0x1p-52; /* these sums are plain ones */
    if (row_is_special(facts)) {
        fill_special(truth, marker);
        return;
    }
    const bool base_2 = uses_base_2(&data->kind);
    terms_exponentials(term, distance, lse, parts, facts->maximum, base_2);
    const double logarithm = terms_logarithm(facts, term, parts) * (base_2 ? M_LOG2E : 1);
    truth->of[PARTS_LSE].value[0] = facts->maximum + logarithm;
    truth->of[PARTS_LSE].magnitude[0] = fabs(facts->maximum) + logarithm;
    facts->maximum *= base_2 ? M_LN2 : 1; /* bounds are derived in natural units */
    for (size_t part = 0; part < parts; part++) {
        if (lse[part] > -INFINITY) {
            array_decode(output, array_slice(x, part * y->count, y->count));
            add_part(y, output, term[part] / facts->sum, distance[part]);
        }
    }
    for (size_t i = 0; i < y->count; i++) {
        const bool weighs = y->magnitude[i] > 0 && isfinite(y->magnitude[i]);
        y->distance[i] = weighs ? y->distance[i] / y->magnitude[i] : 0;
    }
}

static bound bound_output(const arithmetic *steps, const row_facts *facts, double depth) {
    double sum = arithmetic_normalizer(steps, facts, depth);
    if (steps->claim->prescaled) {
        /* The weights may be e^(lse_i - lse), which inherit the error of the merged logarithm. */
        sum = row_sum_logarithm_bound(steps, facts, depth).absolute +
              steps->per_distance * log(facts->sum);
    }
    /* Each weighted output takes the path of a term of the sum, a product and a division besides.
     */
    const error_bound term = arithmetic_term(steps, facts);
    const double relative =
        sum + term.relative + depth * steps->step + steps->rounding + 2 * steps->division;
    const double growth = exp(fmin(relative, 200));
    const double underflow = steps->exponential_underflow + steps->flushing;
    return (bound){.expect = EXPECT_WEIGHTED,
                   .relative = relative,
                   /* e^(a d) lies below its chord, so the weighted mean of the distances serves. */
                   .relative_per_distance =
                       expm1(steps->per_distance * FARTHEST_PART) / FARTHEST_PART,
                   .absolute = 3 * (double)facts->live * underflow * growth,
                   .absolute_per_mass = (term.absolute + underflow) * growth,
                   .normalizer = sum};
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
