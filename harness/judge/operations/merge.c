#include "vectors/operations/merge.h"
#include "harness/judge/state.h"

static void estimate(row_truth *truth, const batch *data, double *work) {
    const size_t count = data->columns;
    double *maxima = work;
    double *sums = work + count;
    double *term = work + 2 * count;
    array_decode(maxima, batch_array(data, MERGE_MAX_IN));
    array_decode(sums, batch_array(data, MERGE_SUM_IN));
    for (size_t i = 0; i < count; i++) {
        state_tidy(&maxima[i], &sums[i]);
    }
    state_find_terms(truth, &data->kind, term, work + 3 * count, maxima, count);
    for (size_t i = 0; i < count; i++) {
        term[i] *= sums[i];
        state_fit_grain(&truth->facts, sums[i]);
    }
    truth->facts.weight = exponentials_total(sums, count);
    state_set(truth, data->kind.op, term, count);
    if (truth_is_fine(&data->kind) && !row_is_special(&truth->facts)) {
        const fine_logits fine = {
            .x = maxima, .weight = sums, .count = count, .maximum = truth->facts.maximum};
        truth_set(&truth->of[MERGE_SUM], 0, terms_fine_total(&fine, count, NULL));
    }
}

const rules merge_judging = {.estimate = estimate, .bound = state_bound, .explain = state_explain};
