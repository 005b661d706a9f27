#include "vectors/operations/flash_update.h"
#include "harness/judge/logits.h"
#include "harness/judge/state.h"

#include <math.h>
#include <string.h>

static void estimate(row_truth *truth, const batch *data, double *work) {
    const size_t count = data->columns; /* the earlier state follows the tile, as one more term */
    double *term = work + count + 1;
    double *distance = term + count + 1;
    double old_sum = 0;
    array_decode(work, batch_array(data, FLASH_X));
    work[count] = -INFINITY;
    if (!data->omits_optional) {
        array_decode(&work[count], batch_array(data, FLASH_MAX_IN));
        array_decode(&old_sum, batch_array(data, FLASH_SUM_IN));
        state_tidy(&work[count], &old_sum);
    }
    row_facts tile;
    terms_survey(&tile, work, count);
    state_find_terms(truth, &data->kind, term, distance, work, count + 1);
    truth->facts.tile_live = tile.live;
    truth->facts.has_masked = tile.has_masked;
    truth->facts.weight = tile.weight + old_sum;
    state_fit_grain(&truth->facts, old_sum);
    memcpy(truth->of[FLASH_Y].value, term, count * sizeof *term);
    memcpy(truth->of[FLASH_Y].distance, distance, count * sizeof *distance);
    truth->of[FLASH_RESCALE].value[0] = term[count];
    truth->of[FLASH_RESCALE].distance[0] = distance[count];
    truth->of[FLASH_TILE_MAX].value[0] = tile.maximum;
    term[count] *= old_sum;
    state_set(truth, data->kind.op, term, count + 1);
    if (truth_is_fine(&data->kind) && !row_is_special(&truth->facts)) {
        const fine_logits fine = {.x = work, .count = count + 1, .maximum = truth->facts.maximum};
        const long double rescale = terms_fine(&fine, count);
        truth_set(&truth->of[FLASH_RESCALE], 0, rescale);
        truth_set(&truth->of[FLASH_SUM], 0,
                  terms_fine_total(&fine, count, &truth->of[FLASH_Y]) + rescale * old_sum);
    }
}

static bound bound_of(tensor_id tensor, const arithmetic *steps, const row_facts *facts) {
    /* An all -inf tile leaves the state as it was: r is e^0 = 1, and s is 1 * s + 0. Only
     * arithmetic that is narrower than s, an inexact e^0, an epsilon or a slack maximum can change
     * it. */
    const format_id kept = signature_format(&steps->claim->kind, FLASH_SUM);
    const bool unchanged = facts->tile_live == 0 && !steps->claim->prescaled &&
                           !steps->claim->metal_exp && steps->epsilon == 0 &&
                           steps->claim->max_slack == 0 && steps->rounding <= dtype_ulp(kept, 1);
    if (tensor == FLASH_MAX || (tensor == FLASH_SUM && !unchanged)) {
        return state_bound(tensor, steps, facts);
    }
    if (row_is_broken(facts) && tensor != FLASH_SUM) {
        return (bound){.expect = EXPECT_NOTHING};
    }
    if (tensor == FLASH_TILE_MAX) {
        return (bound){.expect = facts->tile_live == 0 ? EXPECT_EMPTY_MAX : EXPECT_COPY};
    }
    if (tensor == FLASH_RESCALE && facts->live == facts->tile_live) {
        return (bound){.expect = EXPECT_FRACTION}; /* it multiplies an empty state */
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

static const char *explain(const batch *row) {
    const char *rule = state_explain(row);
    return rule == NULL && logits_survey(row).live == 0
               ? "A tile of all -inf gives zeros, and leaves the state as it was."
               : rule;
}

const rules flash_update_judging = {
    .arrays = {[FLASH_Y] = WITH_DISTANCE, [FLASH_RESCALE] = WITH_DISTANCE},
    .estimate = estimate,
    .bound = bound_of,
    .explain = explain};
