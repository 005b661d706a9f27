/* A contract says what holds if a function returns true, so one that never does would satisfy it.
 * The gate runs this program, in which each must return true. It names those that do not. */
#include "reference/decision.h"
#include "reference/reference.h"

#include <stdio.h>

#define EXPECT(call) (failures += !(call) && printf("no answer from %s\n", #call) != 0)

enum { F32_ONE = 0x3f800000, F32_TWO = 0x40000000, F32_THREE = 0x40400000 };

int main(void) {
    const format_id f32 = FORMAT_F32;
    const state_formats state = {f32, f32};
    const uint32_t x[] = {F32_ONE, F32_TWO, F32_THREE};
    answer y[3];
    flash_answers flash;
    int failures = 0;
    EXPECT(reference_log_softmax(y, f32, x, NULL, 3, false));
    EXPECT(reference_logsumexp(y, f32, x, NULL, 3));
    EXPECT(reference_normalizer(&y[0], &y[1], state, f32, x, NULL, 3));
    EXPECT(reference_merge(&y[0], &y[1], state, x, x, 3));
    EXPECT(reference_flash_update(y, &flash, state, F32_TWO, F32_THREE, f32, x, NULL, 3));
    EXPECT(reference_flash_update(y, &flash, state, 0, 0, f32, x, NULL, 3));

    /* Both pairs of parts average to one midpoint, which no precision would settle by itself. */
    const uint32_t lse[] = {F32_TWO, F32_TWO, F32_ONE, F32_ONE};
    const uint32_t outputs[] = {F32_ONE, F32_ONE + 1, F32_ONE, F32_ONE + 1};
    const uint16_t groups[] = {0, 0, 1, 1};
    for (log_base base = BASE_E; base <= BASE_2; base++) {
        const attention_rules rules = {base, MARKER_MINUS_INFINITY};
        EXPECT(reference_attention_lse(y, lse, 4, rules));
        EXPECT(reference_attention_output(y, f32, outputs, lse, groups, 4, rules));
    }

    /* One result is correctly rounded, and the other an ULP off, within its bound. */
    EXPECT(reference_softmax(y, f32, x, NULL, 3, false));
    const dyadic zero = {0, 0}, one = {1, 0}, ulp = {1, -24};
    const bounded_result results[] = {{y[0], zero, zero, zero, y[0].bits, false},
                                      {y[2], ulp, ulp, zero, y[2].bits + 1, false}};
    EXPECT(decision_passes(results, 2, f32, one, one, one));
    return failures > 0;
}
