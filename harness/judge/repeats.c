/* A tall launch repeats a few rows. The judge is a pure function, so a round of them that has the
 * very bits of the first round has its judgement too. */
#include "harness/judge/judge.h"

#include <string.h>

static bool same_outputs(const batch *left, const batch *right) {
    bool same = left->rows == right->rows;
    for (slot_id slot = SLOT_FIRST_OUTPUT; same && slot < SLOT_COUNT; slot++) {
        const size_t bytes = left->rows * batch_width(left, slot) * sizeof(uint32_t);
        same = bytes == 0 || memcmp(left->bits[slot], right->bits[slot], bytes) == 0;
    }
    return same;
}

/* The same rows have been judged into `found` once, so only what is counted can change. */
static void count_again(judgement *found, const judgement *round) {
    found->rows += round->rows;
    found->failed_rows += round->failed_rows;
    found->inconclusive_rows += round->inconclusive_rows;
    figures_add(&found->figures, &round->figures);
    profile_add(&found->profile, &round->profile);
}

bool judge_repeats(judgement *found, const contract *claim, const batch *data, oracle *truth,
                   reason *why) {
    const size_t period = truth != NULL ? oracle_rows(truth) : 0;
    if (period == 0 || period >= data->rows) {
        return judge_batch(found, claim, data, truth, why);
    }
    const batch first = batch_rows(data, 0, period);
    judgement once = {0};
    bool judged = judge_batch(&once, claim, &first, truth, why);
    for (size_t row = 0; judged && row < data->rows; row += period) {
        const size_t left = data->rows - row;
        const batch round = batch_rows(data, row, left < period ? left : period);
        if (row > 0 && same_outputs(&round, &first)) {
            count_again(found, &once);
        } else {
            judged = judge_batch(found, claim, &round, truth, why);
        }
    }
    return judged;
}
