/* One query of attention. docs/attention.md derives the bound. */
#include "harness/judge/operations/attention_scores.h"
#include "harness/judge/row_sum.h"
#include "vectors/simd.h"

/* A key further from the maximum has the weight 0, however far its logit may be off. */
static double vanishing_distance(const signature *kind) {
    return truth_is_fine(kind) ? 760 : 320;
}

/* Beyond this distance, all of a weight is within the error of underflow. */
static double farthest_key(const signature *kind) {
    return truth_is_fine(kind) ? 760 : 110;
}

/* Means of errors and distances are summed in this unit, so that they do not overflow. */
static const double UNIT = 0x1p64;

/* What a key adds to each of an output's sums, for each unit of the size of its value. */
typedef struct {
    double weight, distance, full, half, mass, count;
} key_share;

/* Returns the largest size of the values. */
VECTORIZED static double add_key(const output_truth *o, double *restrict counts,
                                 const double *restrict v, key_share share) {
    double *restrict value = o->value, *restrict magnitude = o->magnitude, *restrict mass = o->mass;
    double *restrict distance = o->distance, *restrict full = o->full_error,
                     *restrict half = o->half_error;
    const size_t dim = o->count;
    double largest = 0;
#pragma omp simd reduction(max : largest)
    for (size_t d = 0; d < dim; d++) {
        const double size = fabs(v[d]) < INFINITY ? fabs(v[d]) : 0;
        /* No weight is truly zero, so an infinite value stays infinite. */
        value[d] += fabs(v[d]) < INFINITY ? share.weight * v[d] : v[d];
        magnitude[d] += share.weight * size;
        distance[d] += share.distance * size;
        full[d] += share.full * size;
        half[d] += share.half * size;
        mass[d] += share.mass * size;
        counts[d] += size > 0 ? share.count : 0;
        largest = larger(size, largest);
    }
    return largest;
}

/* The keys of a query, and after them the sink. */
typedef struct {
    logit_arrays logits;
    double *term, *distance;
    size_t count;
} weighed_keys;

static void survey_weights(row_facts *facts, const weighed_keys *keys, const signature *kind) {
    double highest = -INFINITY;
    facts->live = facts->records = 0;
    facts->is_level = !facts->stage.has_sink;
    for (size_t j = 0; j < keys->count; j++) {
        const bool is_live = keys->distance[j] <= vanishing_distance(kind);
        facts->live += is_live;
        facts->records += is_live && keys->logits.z[j] > highest;
        facts->is_level = facts->is_level &&
                          (!is_live || (keys->distance[j] == 0 && keys->logits.full_error[j] == 0));
        facts->top =
            keys->logits.z[j] > highest && j + facts->stage.has_sink < keys->count ? j : facts->top;
        highest = larger(keys->logits.z[j], highest);
    }
    facts->weight = (double)facts->live;
    facts->grain = 0; /* weights may be divided by their sum before they are rounded */
}

/* Half of the least subnormal, of the format of 16 bits that weights may pass through. */
static double staging_loss(const signature *kind) {
    return arithmetic_of(ACCURACY_STAGED, &(contract){.kind = *kind}, 0).staging_underflow;
}

static void average(row_truth *truth, const batch *query, const weighed_keys *keys, double *work) {
    const output_truth *o = &truth->of[ATTENTION_O];
    row_facts *facts = &truth->facts;
    const double v_scale = attention_scale_of(query, ATTENTION_V_SCALE),
                 lost = staging_loss(&query->kind);
    const double farthest = farthest_key(&query->kind),
                 vanishing = vanishing_distance(&query->kind);
    const array values = batch_array(query, ATTENTION_V);
    double *v = work, *counts = work + query->dim;
    terms_fill(counts, query->dim, 0);
    for (size_t j = 0; j < query->columns; j++) {
        if (keys->logits.z[j] > -INFINITY) {
            /* The quick exponential stops short of the least weights of f64. */
            const double term = keys->term[j] == 0 && truth_is_fine(&query->kind)
                                    ? exp(-keys->distance[j])
                                    : keys->term[j];
            const double weight = term / facts->sum * v_scale, small = weight / UNIT;
            const bool is_live = keys->distance[j] <= vanishing;
            array_decode(v, array_slice(values, j * query->dim, query->dim));
            facts->value_mass +=
                v_scale *
                add_key(o, counts, v,
                        (key_share){weight, small * smaller(keys->distance[j], farthest),
                                    is_live ? small * keys->logits.full_error[j] : 0,
                                    is_live ? small * keys->logits.half_error[j] : 0,
                                    lost > 0 ? smaller(2 * weight / lost, v_scale) : 0, is_live});
        }
    }
    for (size_t d = 0; d < o->count; d++) {
        double *const means[] = {o->distance, o->full_error, o->half_error};
        for (size_t i = 0; i < sizeof means / sizeof *means; i++) {
            means[i][d] = o->magnitude[d] > 0 ? means[i][d] / o->magnitude[d] * UNIT : 0;
        }
        facts->stage.highest =
            fmax(facts->stage.highest, fmin(o->magnitude[d] * facts->sum, DBL_MAX));
        o->full_error[d] += MATRIX_ADDITION * counts[d];
        o->mass[d] = facts->is_level && isfinite(o->value[d]) ? fabs(o->value[d]) : o->mass[d];
    }
}

/* Redoes the values of an f64 kernel in long doubles. Returns the log-sum-exp. */
static long double refine(const output_truth *o, const batch *query, const weighed_keys *keys,
                          double maximum) {
    fine_logits fine = {.x = keys->logits.z,
                        .rest = keys->logits.rest,
                        .count = keys->count,
                        .maximum = maximum,
                        .maximum_rest = -INFINITY};
    for (size_t j = 0; j < keys->count; j++) {
        fine.maximum_rest =
            fine.x[j] == maximum ? fmax(fine.rest[j], fine.maximum_rest) : fine.maximum_rest;
    }
    const long double sum = terms_fine_total(&fine, keys->count, NULL);
    const array v = batch_array(query, ATTENTION_V);
    for (size_t d = 0; d < o->count; d++) {
        o->value[d] = isfinite(o->value[d]) ? 0 : o->value[d];
    }
    for (size_t j = 0; j < query->columns; j++) {
        const long double weight = fine.x[j] > -INFINITY ? terms_fine(&fine, j) / sum : 0;
        for (size_t d = 0; weight > 0 && d < o->count; d++) {
            truth_set(o, d,
                      truth_at(o, d) +
                          (isfinite(o->value[d]) ? weight * array_value(v, j * o->count + d) : 0));
        }
    }
    return (long double)maximum + fine.maximum_rest + logl(sum);
}

static void estimate(row_truth *truth, const batch *query, double *work) {
    const signature *kind = &query->kind;
    const output_truth *o = &truth->of[ATTENTION_O], *lse = &truth->of[ATTENTION_LSE];
    const size_t room = query->columns + 1;
    weighed_keys keys = {{work, work + room, work + 2 * room, work + 3 * room, true},
                         work + 4 * room,
                         work + 5 * room,
                         0};
    double *vectors = work + 6 * room, size;
    const double products = attention_find_scores(&keys.logits, query, vectors);
    const stage_row stage = attention_stage(query, keys.logits.z);
    const stage_facts known = logits_find(&keys.logits, &size, &stage, kind);
    keys.count = query->columns + known.has_sink + isnan(stage.sink);
    row_facts *facts = &truth->facts;
    terms_survey(facts, keys.logits.z, keys.count);
    facts->stage = known;
    facts->stage.highest = fmax(known.highest, products);
    facts->size = size;
    terms_set_margin(truth, kind, keys.count);
    double *const sums[] = {o->value, o->magnitude,  o->distance,
                            o->mass,  o->full_error, o->half_error};
    for (size_t i = 0; i < sizeof sums / sizeof *sums; i++) {
        terms_fill(sums[i], o->count, 0);
    }
    if (row_is_special(facts)) {
        const bool gives_zero = kind->convention[CONVENTION_MASKED_ROW] == MASKED_GIVES_ZERO;
        terms_fill(o->value, o->count, row_is_masked(facts) && gives_zero ? 0 : NAN);
        lse->value[0] = row_is_masked(facts) ? attention_empty_lse(kind) : NAN;
        lse->magnitude[0] = 0;
        return;
    }

    exponentials_find(keys.term, keys.distance, keys.logits.z, keys.count, facts->maximum, false);
    long double logarithm =
        terms_logarithm(facts, keys.term, keys.count) + (long double)facts->maximum;
    logits_summarize(truth, kind, &keys.logits, keys.distance, keys.term, keys.count);
    survey_weights(facts, &keys, kind);
    average(truth, query, &keys, vectors);
    logarithm = truth_is_fine(kind) ? refine(o, query, &keys, facts->maximum) : logarithm;
    truth_set(lse, 0, attention_lse_unit(kind) == 1 ? logarithm : logarithm * M_LOG2El);
    lse->magnitude[0] = 2 * (fabs(facts->maximum) + log(facts->sum) + 1);
    /* The sums over the keys are plain ones. */
    truth->margin += (double)facts->live * (truth_is_fine(kind) ? 0x1p-63 : 0x1p-52);
    truth->tiny *= fmax(facts->value_mass, 1) + (double)keys.count;
}

/* ---- The bound ---- */

/* The most rescalings that a term passes: in splits and across lanes, one a tile, and one for each
 * new maximum. */
static double rescalings(const row_facts *facts) {
    enum { ACROSS = 32, SMALLEST_TILE = 16 };
    const double live = (double)facts->live;
    return fmin(ACROSS + live / SMALLEST_TILE + (double)facts->records, live - 1);
}

/* In steps, with an addition for each key. */
static double depth_of(const arithmetic *steps, const row_facts *facts) {
    const double addition =
        steps->step > steps->half_unit && steps->half_unit > 0 ? steps->rounding : steps->full_unit;
    return rescalings(facts) +
           (steps->step > 0 ? (double)(facts->live - 1) * addition / steps->step : 0);
}

static bound bound_output(const arithmetic *steps, const row_facts *facts) {
    const double depth = depth_of(steps, facts), farthest = farthest_key(&steps->claim->kind);
    const double sum = arithmetic_normalizer(steps, facts, depth);
    const error_bound term = arithmetic_term(steps, facts);
    const bool sums_in_16_bits = steps->step > steps->half_unit && steps->half_unit > 0;
    /* A weight, its product with a value and with that value's scale, and two divisions. */
    const double weighing = sum + term.relative + 2 * steps->rounding + 2 * steps->division;
    const double total = weighing + (sums_in_16_bits ? depth : rescalings(facts)) * steps->step;
    const double growth = exp(fmin(total, 200));
    /* e^t lies below its chord, so the weighted means of the errors serve. */
    const double worst = steps->full_unit * fmax(facts->stage.full.near, facts->stage.full.middle) +
                         steps->half_unit * fmax(facts->stage.half.near, facts->stage.half.middle);
    const double chord = worst > 0 ? expm1(worst) / worst : 1;
    /* Underflow in 16 bits is counted by the mass, and that in f32 or f64 for every key. */
    const bool is_narrow = steps->staging_underflow > 0 || steps->half_unit > 0;
    const arithmetic full = is_narrow ? arithmetic_of(ACCURACY_PRECISE, steps->claim, 0) : *steps;
    const double lost = steps->flushing + arithmetic_term(&full, facts).absolute;
    bound limit = {
        .expect = EXPECT_WEIGHTED,
        .relative = total,
        .relative_per_distance =
            expm1((steps->per_distance + arithmetic_late_scale(steps, facts)) * farthest) /
            farthest,
        .absolute = (lost * facts->value_mass +
                     3 * (double)facts->live * (steps->rounding_underflow + steps->flushing)) *
                    growth,
        .absolute_per_mass = is_narrow ? term.absolute * growth : 0,
        .full_unit = (chord - 1) * steps->full_unit,
        .half_unit = (chord - 1) * steps->half_unit,
        .normalizer = sum};
    if (facts->is_level) {
        /* Equal logits get one weight, however it is rounded, so its error is a share of the output
         * itself. What is left is that of adding, and of merging splits. */
        row_facts level = *facts;
        level.grain = 1;
        const bool is_one_weight =
            steps->half_unit == 0 && arithmetic_term(steps, &level).relative == 0;
        limit.absolute_per_mass = expm1(fmin(total + term.absolute * facts->sum, 200));
        limit.relative =
            is_one_weight ? fmin(total, 64 * steps->step) : total + term.absolute * facts->sum;
    }
    return limit;
}

static bound bound_of(tensor_id tensor, const arithmetic *steps, const row_facts *facts) {
    const signature *kind = &steps->claim->kind;
    if (row_is_special(facts)) {
        const bool is_marker = tensor == ATTENTION_LSE && row_is_masked(facts);
        /* Where the outputs are 0/0, the logarithm of that sum may be NaN as well. */
        const bool may_be_nan = kind->convention[CONVENTION_MASKED_ROW] == MASKED_GIVES_NAN;
        return (bound){.expect = !is_marker ? EXPECT_NUMBER
                                 : kind->convention[CONVENTION_EMPTY_LSE] == EMPTY_IS_EITHER
                                     ? EXPECT_ANY_INFINITY
                                 : may_be_nan ? EXPECT_WEIGHTED
                                              : EXPECT_NUMBER};
    }
    if (tensor == ATTENTION_O) {
        return bound_output(steps, facts);
    }
    bound limit = row_sum_logarithm_bound(steps, facts, depth_of(steps, facts));
    /* The maximum may be scaled on its own, and the sum changes its base. */
    limit.absolute =
        (limit.absolute + 3 * steps->rounding * (fabs(facts->maximum) + log(facts->sum))) *
        attention_lse_unit(kind);
    limit.has_limits = false;
    return limit;
}

static void note_conventions(profile *seen, const batch *query, const row_facts *facts,
                             bool conclusive, bool fails) {
    (void)conclusive, (void)fails;
    if (row_is_masked(facts) && batch_has(query, ATTENTION_LSE) &&
        !isnan(batch_value(query, ATTENTION_LSE, 0))) {
        const double marker = batch_value(query, ATTENTION_LSE, 0);
        profile_note(seen, CONVENTION_EMPTY_LSE, EMPTY_IS_MINUS_INFINITY, marker == -INFINITY);
        profile_note(seen, CONVENTION_EMPTY_LSE, EMPTY_IS_PLUS_INFINITY, marker == INFINITY);
    }
}

const rules attention_judging = {
    .arrays = {[ATTENTION_O] = WITH_DISTANCE | WITH_MAGNITUDE | WITH_MASS | WITH_ERRORS,
               [ATTENTION_LSE] = WITH_MAGNITUDE},
    .estimate = estimate,
    .bound = bound_of,
    .note_conventions = note_conventions};
