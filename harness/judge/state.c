/* The rules of the operations that give a state (m, s): normalizer, merge and flash_update. */
#include "harness/judge/rules.h"

#include "harness/judge/terms.h"

#include <math.h>
#include <string.h>

static void decode(double *values, const batch *data, slot_id slot) {
    dtype_decode_row(values, signature_format(&data->kind, slot), data->bits[slot],
                     batch_width(data, slot));
}

/* Gives a state the maximum that a survey understands: -inf if it is empty, NaN if it is broken. */
static void tidy_state(double *maximum, double *sum) {
    if (!(*sum >= 0 && *sum < INFINITY)) {
        *maximum = NAN;
    } else if (*maximum < INFINITY && (*sum == 0 || *maximum == -INFINITY)) {
        *maximum = -INFINITY;
        *sum = 0;
    }
}

/* Surveys `count` maxima and fills `term` and `distance` whatever they are. */
static void find_terms(row_truth *truth, double *term, double *distance, const double *x,
                       size_t count) {
    row_facts *facts = &truth->facts;
    terms_survey(facts, x, count);
    truth->margin = terms_margin(count);
    if (row_is_broken(facts) || row_is_masked(facts)) {
        terms_fill(term, count, row_is_broken(facts) ? NAN : 0);
        terms_fill(distance, count, INFINITY);
    } else {
        terms_exponentials(term, distance, x, count, facts->maximum, false);
    }
}

static void set_state(row_truth *truth, const double *term, size_t count) {
    truth->facts.sum = terms_total(term, count);
    truth->slot[SLOT_SUM].value[0] = truth->facts.sum;
    truth->slot[SLOT_MAX].value[0] = row_is_broken(&truth->facts) ? NAN : truth->facts.maximum;
}

static void estimate_normalizer(row_truth *truth, const batch *data, double *work) {
    const size_t count = data->columns;
    decode(work, data, SLOT_X);
    find_terms(truth, work + count, work + 2 * count, work, count);
    set_state(truth, work + count, count);
}

static void estimate_merge(row_truth *truth, const batch *data, double *work) {
    const size_t count = data->columns;
    double *maxima = work;
    double *sums = work + count;
    double *term = work + 2 * count;
    decode(maxima, data, SLOT_MAX_IN);
    decode(sums, data, SLOT_SUM_IN);
    for (size_t i = 0; i < count; i++) {
        tidy_state(&maxima[i], &sums[i]);
    }
    find_terms(truth, term, work + 3 * count, maxima, count);
    for (size_t i = 0; i < count; i++) {
        term[i] *= sums[i];
    }
    truth->facts.weight = terms_total(sums, count);
    set_state(truth, term, count);
}

static void estimate_flash_update(row_truth *truth, const batch *data, double *work) {
    const size_t count = data->columns; /* the earlier state follows the tile, as one more term */
    double *term = work + count + 1;
    double *distance = term + count + 1;
    double old_sum = 0;
    decode(work, data, SLOT_X);
    work[count] = -INFINITY;
    if (!data->first_tile) {
        decode(&work[count], data, SLOT_MAX_IN);
        decode(&old_sum, data, SLOT_SUM_IN);
        tidy_state(&work[count], &old_sum);
    }
    row_facts tile;
    terms_survey(&tile, work, count);
    find_terms(truth, term, distance, work, count + 1);
    truth->facts.tile_live = tile.live;
    truth->facts.weight = tile.weight + old_sum;
    memcpy(truth->slot[SLOT_Y].value, term, count * sizeof *term);
    memcpy(truth->slot[SLOT_Y].distance, distance, count * sizeof *distance);
    truth->slot[SLOT_RESCALE].value[0] = term[count];
    truth->slot[SLOT_RESCALE].distance[0] = distance[count];
    truth->slot[SLOT_TILE_MAX].value[0] = tile.maximum;
    term[count] *= old_sum;
    set_state(truth, term, count + 1);
}

static bound bound_state(slot_id slot, const arithmetic *steps, const row_facts *facts) {
    if (slot == SLOT_MAX) {
        if (row_is_broken(facts)) {
            return (bound){.expect = EXPECT_NOTHING};
        }
        return (bound){.expect = row_is_masked(facts) ? EXPECT_EMPTY_MAX : EXPECT_COPY};
    }
    if (row_is_broken(facts) || row_is_masked(facts)) {
        return (bound){.expect = EXPECT_NONNEGATIVE};
    }
    const error_bound sum = arithmetic_sum(steps, facts, arithmetic_depth(steps, facts));
    return (bound){.expect = EXPECT_NONNEGATIVE,
                   .relative = sum.relative,
                   .absolute = sum.absolute,
                   .normalizer = sum.relative};
}

static bound bound_flash_update(slot_id slot, const arithmetic *steps, const row_facts *facts) {
    /* An all -inf tile leaves the state as it was: r is e^0 = 1, and s is 1 * s + 0. Only
     * arithmetic that is narrower than s, or that scales the maxima apart, can change it. */
    const format_id kept = signature_format(&steps->claim->kind, SLOT_SUM);
    const bool unchanged =
        facts->tile_live == 0 && !steps->claim->prescaled && steps->rounding <= dtype_ulp(kept, 1);
    if (slot == SLOT_MAX || (slot == SLOT_SUM && !unchanged)) {
        return bound_state(slot, steps, facts);
    }
    if (row_is_broken(facts) && slot != SLOT_SUM) {
        return (bound){.expect = EXPECT_NOTHING};
    }
    if (slot == SLOT_TILE_MAX) {
        return (bound){.expect = facts->tile_live == 0 ? EXPECT_EMPTY_MAX : EXPECT_COPY};
    }
    if (unchanged || row_is_masked(facts)) {
        return (bound){.expect = EXPECT_NONNEGATIVE};
    }
    const error_bound term = arithmetic_term(steps, facts);
    return (bound){.expect = EXPECT_NONNEGATIVE,
                   .relative = term.relative,
                   .relative_per_distance = steps->per_distance,
                   .absolute = term.absolute};
}

const rules normalizer_rules = {
    .main = SLOT_SUM, .estimate = estimate_normalizer, .bound = bound_state};
const rules merge_rules = {.main = SLOT_SUM, .estimate = estimate_merge, .bound = bound_state};
const rules flash_update_rules = {
    .main = SLOT_SUM,
    .arrays = {[SLOT_Y] = WITH_DISTANCE, [SLOT_RESCALE] = WITH_DISTANCE},
    .estimate = estimate_flash_update,
    .bound = bound_flash_update};
