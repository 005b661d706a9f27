#include "harness/judge/state.h"

static void estimate(row_truth *truth, const batch *data, double *work) {
    const size_t count = data->columns;
    array_decode(work, batch_array(data, LEADING_INPUT));
    state_find_terms(truth, work + count, work + 2 * count, work, count);
    state_set(truth, data->kind.op, work + count, count);
}

const rules normalizer_judging = {
    .estimate = estimate, .bound = state_bound, .explain = state_explain};
