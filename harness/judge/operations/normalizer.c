#include "harness/judge/row_sum.h"
#include "harness/judge/state.h"

enum { MAX = STAGED_OUTPUT, SUM };

static void estimate(row_truth *truth, const batch *data, double *work) {
    const row_sum found = row_sum_find(truth, data, work);
    const bool is_broken = row_is_broken(&truth->facts);
    truth_set(&truth->of[MAX], 0, found.is_ordinary ? found.maximum : is_broken ? NAN : -INFINITY);
    truth_set(&truth->of[SUM], 0, is_broken ? NAN : found.sum);
    truth->of[MAX].magnitude[0] =
        fabs((double)found.maximum) + row_doubts_its_logits(&truth->facts);
}

const rules normalizer_judging = {.arrays = {[MAX] = WITH_MAGNITUDE},
                                  .estimate = estimate,
                                  .bound = state_bound,
                                  .explain = state_explain};
