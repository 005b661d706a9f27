/* A contract says what holds if a function returns true, so one that never does would satisfy it.
 * The gate runs this program, in which each must return true. It names those that do not. */
#include "reference/decision.h"
#include "reference/reference.h"

#include <stdio.h>

#define EXPECT(call) (failures += !(call) && printf("no answer from %s\n", #call) != 0)

enum { F32_ONE = 0x3f800000, F32_TWO = 0x40000000, F32_THREE = 0x40400000 };

int main(void) {
    const format_id f32 = FORMAT_F32;
    const dyadic zero = {0, 0}, one = {1, 0}, ulp = {1, -24};
    const scaled_format unscaled = {f32, one};
    const state_formats state = {f32, f32};
    const uint64_t x[] = {F32_ONE, F32_TWO, F32_THREE};
    answer y[4];
    flash_answers flash;
    int failures = 0;

    const logit_entry entries[] = {{.x_low = F32_ONE, .role = ENTRY_SINK, .count = 1},
                                   {.x_low = F32_TWO, .role = ENTRY_MASKED, .count = 1},
                                   {.x_low = F32_THREE, .bias_low = F32_ONE, .count = 1}};
    logits row = {
        {f32, f32, {3, -2}, false, {5, 0}, one, CAP_NONE, FILL_ADDS, {-1, 0}}, entries, 3};
    for (cap_place cap = CAP_AFTER_SCALE; cap <= CAP_NONE; cap++) {
        row.stage.cap = cap;
        row.stage.is_scale_negative = cap == CAP_AFTER_BIAS;
        EXPECT(reference_softmax(y, unscaled, row, logits_top(row), false, true));
        EXPECT(reference_logsumexp(y, f32, row, logits_top(row)));
        EXPECT(reference_normalizer(&y[0], &y[1], state, row, logits_top(row)));
        const loss_row loss = {row, logits_top(row), 2, 2, {1, -3}, {1, -10}};
        EXPECT(reference_cross_entropy(y, f32, loss));
        EXPECT(reference_cross_entropy_gradient(y, f32, loss));
    }
    const backward_entry pairs[] = {{F32_ONE, 0, F32_TWO, 0}, {F32_TWO, 0, F32_THREE, 0}};
    EXPECT(reference_backward(y, f32, (backward_row){f32, {-3, -2}, false, pairs, 2}));
    EXPECT(reference_backward(y, f32, (backward_row){f32, one, true, pairs, 2}));
    const flash_formats formats = {state, f32, unscaled};
    EXPECT(reference_merge(&y[0], &y[1], state, x, x, 3));
    EXPECT(reference_flash_update(y, &flash, formats, F32_TWO, F32_THREE, f32, x, NULL, 3));
    EXPECT(reference_flash_update(y, &flash, formats, 0, 0, f32, x, NULL, 3));

    /* Both pairs of parts average to one midpoint, which no precision would settle by itself. */
    const uint64_t lse[] = {F32_TWO, F32_TWO, F32_ONE, F32_ONE};
    const uint64_t outputs[] = {F32_ONE, F32_ONE + 1, F32_ONE, F32_ONE + 1};
    const uint16_t groups[] = {0, 0, 1, 1};
    for (log_base base = BASE_E; base <= BASE_2; base++) {
        attention_column column = {base, {f32, lse, f32, NULL, 4}, f32, outputs, true, groups};
        EXPECT(reference_attention_lse(y, column.parts, base, MARKER_MINUS_INFINITY));
        EXPECT(reference_attention_output(y, f32, column, MARKER_MINUS_INFINITY));
        column.parts.weights = lse;
        EXPECT(reference_merge_partials(y, f32, column, false));
    }

    /* Two keys with one capped score, whose values average to a midpoint. */
    const uint64_t q[] = {0x3ff0000000000000, 0xbff0000000000000};
    const uint64_t values[] = {0x3ff0000000000000, 0x3ff0000020000000};
    const attention_key keys[] = {{q, &entries[2]}, {q, &entries[2]}};
    interval ratio;
    attention_row query = {{row.stage, q, 2}, keys, &ratio, 2};
    query.query.stage.cap = CAP_AFTER_SCALE;
    scores_init_ratio(&ratio, PRECISION_FIRST, query.query, keys[0], keys[1]);
    EXPECT(reference_attention(y, f32, &(dyadic){0, 0}, PRECISION_FIRST, query, values));
    EXPECT(reference_attention_logarithm(y, f32, PRECISION_FIRST, query, BASE_2));
    interval_clear(&ratio);

    interval peak;
    interval sum;
    stage_init(&peak, PRECISION_FIRST, row.stage, entries[2]);
    logits_init_sum(&sum, PRECISION_FIRST, row, 2, &peak);
    EXPECT(topk_compare(row, 2, (biased_entry){0, one}, (biased_entry){2, zero}, &peak, &sum,
                        PRECISION_FIRST) == SCORE_ABOVE);
    interval_clear(&sum);
    interval_clear(&peak);

    /* One result is correctly rounded, and the other an ULP off, within its bound. */
    EXPECT(reference_softmax(y, unscaled, row, logits_top(row), false, false));
    const bounded_result results[] = {{y[0], zero, zero, zero, y[0].bits, false, 0},
                                      {y[2], ulp, ulp, zero, y[2].bits + 1, false, 0}};
    EXPECT(decision_passes(results, 2, f32, one, one, one));
    return failures > 0;
}
