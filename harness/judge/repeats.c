/* A tall launch repeats a few rows. The judge is a pure function, so a round of them with the
 * same bits as the first round gets the same judgement. */
#include "harness/judge/judge.h"

static bool same_outputs(const batch *left, const batch *right) {
    bool same = left->rows == right->rows;
    FOR_OUTPUTS(tensor, left) {
        same = same && array_equals(batch_array(left, tensor), batch_array(right, tensor));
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
