#include "vectors/operations/merge_partials.h"

#include "harness/judge/parts.h"
#include "harness/judge/state.h"

static void estimate(row_truth *truth, const batch *data, double *work) {
    const size_t count = data->parts;
    double *maxima = work, *sums = work + count, *term = work + 2 * count,
           *distance = work + 3 * count;
    double *weighted = work + 4 * count;
    row_facts *facts = &truth->facts;
    array_decode(maxima, batch_array(data, PARTIALS_MAX_IN));
    array_decode(sums, batch_array(data, PARTIALS_SUM_IN));
    for (size_t i = 0; i < count; i++) {
        state_tidy(&maxima[i], &sums[i]);
    }
    state_find_terms(truth, &data->kind, term, distance, maxima, count);
    if (row_is_special(facts)) {
        const bool gives_zero = data->kind.convention[CONVENTION_MASKED_ROW] == MASKED_GIVES_ZERO;
        parts_fill(truth, data, row_is_masked(facts) && gives_zero ? 0 : NAN);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        weighted[i] = term[i] * sums[i];
        state_fit_grain(facts, sums[i]);
    }
    facts->weight = exponentials_total(sums, count);
    facts->sum = exponentials_total(weighted, count);
    const parts_row parts = {
        {.x = maxima, .weight = sums, .count = count, .maximum = facts->maximum},
        term,
        distance,
        data->kind.has_normalized_parts};
    parts_average(truth, data, &parts, weighted);
}

static bound bound_of(tensor_id tensor, const arithmetic *steps, const row_facts *facts) {
    (void)tensor;
    if (row_is_special(facts)) {
        return (bound){.expect = EXPECT_NUMBER};
    }
    const double depth = (double)(facts->live - 1); /* parts are usually taken one after another */
    return parts_bound(steps, facts, depth, arithmetic_normalizer(steps, facts, depth));
}

static const char *explain(const batch *row) {
    bool is_broken = false, is_empty = true;
    for (size_t i = 0; i < row->parts; i++) {
        double maximum = batch_value(row, PARTIALS_MAX_IN, i),
               sum = batch_value(row, PARTIALS_SUM_IN, i);
        state_tidy(&maximum, &sum);
        is_broken = is_broken || !(maximum < INFINITY);
        is_empty = is_empty && maximum == -INFINITY;
    }
    if (is_broken) {
        return "A state with NaN or +inf in it, or with a negative sum, makes the whole row NaN.";
    }
    return is_empty ? "Every part is empty, which is 0/0, so the convention masked-row decides."
                    : NULL;
}

const rules merge_partials_judging = {
    .arrays = {[PARTIALS_Y] = WITH_DISTANCE | WITH_MAGNITUDE | WITH_MASS},
    .estimate = estimate,
    .bound = bound_of,
    .has_separate_columns = true,
    .explain = explain};
