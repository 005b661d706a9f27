/* Judges the choice, and then the weights of the entries that the kernel chose. docs/training.md
 * derives their bound. */
#include "harness/base/text.h"
#include "harness/judge/confirm.h"
#include "harness/judge/judge.h"
#include "harness/judge/operations/topk_choice.h"
#include "harness/judge/row_sum.h"

#include <inttypes.h>

/* ---- Weights ---- */

static void estimate(row_truth *truth, const batch *data, double *work) {
    const output_truth *weight = &truth->of[TOPK_WEIGHT];
    row_facts *facts = &truth->facts, own;
    const row_sum found = row_sum_find(truth, data, work);
    for (size_t i = 0; i < data->k; i++) {
        work[i] = batch_value(data, TOPK_X, (size_t)topk_column(data, i));
    }
    terms_survey(&own, work, data->k);
    if (data->kind.weights == WEIGHTS_LOGITS) {
        *facts = (row_facts){.length = 1, .live = 1};
        terms_fill(weight->distance, data->k, 0);
        for (size_t i = 0; i < data->k; i++) {
            truth_set(weight, i, work[i]);
        }
        return;
    }
    /* Whether such a row has weights depends on when the kernel takes its softmax. */
    const bool is_whole = data->kind.weights == WEIGHTS_SOFTMAX;
    if (!is_whole && (row_is_broken(&own) != row_is_broken(facts) ||
                      row_is_masked(&own) != row_is_masked(facts))) {
        truth->margin = INFINITY;
    }
    if (!found.is_ordinary || truth->margin == INFINITY) {
        const bool gives_zero = row_is_masked(facts) &&
                                data->kind.convention[CONVENTION_MASKED_ROW] == MASKED_GIVES_ZERO;
        terms_fill_special(weight, gives_zero ? 0 : NAN);
        facts->chosen.count = truth->margin == INFINITY ? 0 : data->k;
        return;
    }
    const fine_logits chosen = {
        .x = work, .count = data->k, .maximum = is_whole ? facts->maximum : own.maximum};
    const long double sum = terms_fine_total(&chosen, data->k, NULL);
    for (size_t i = 0; i < data->k; i++) {
        truth_set(weight, i, terms_fine(&chosen, i) / (is_whole ? found.sum : sum));
        weight->distance[i] = facts->maximum - work[i];
    }
    facts->chosen =
        (chosen_facts){data->k, (double)(sum * expl(chosen.maximum - facts->maximum) / found.sum),
                       facts->maximum - own.maximum};
}

static bound bound_of(tensor_id tensor, const arithmetic *steps, const row_facts *facts) {
    const signature *kind = &steps->claim->kind;
    const chosen_facts *chosen = &facts->chosen;
    (void)tensor;
    if (kind->weights == WEIGHTS_LOGITS) {
        return (bound){.expect = EXPECT_COPY};
    }
    if (row_is_special(facts)) {
        return (bound){.expect = chosen->count > 0 ? EXPECT_NONNEGATIVE : EXPECT_NOTHING};
    }
    /* The weight has 32 bits, so passing through 16 is one more step. */
    bound limit = rules_of(&softmax_operation)->bound(0, steps, facts);
    limit.relative += steps->staging + steps->half_unit;
    limit.absolute += steps->staging_underflow;
    limit.has_limits = false;
    if (kind->weights == WEIGHTS_SOFTMAX) {
        return limit;
    }
    /* The sum of the whole row cancels, and that of the chosen probabilities takes its place. */
    const double count = (double)chosen->count;
    const double lost = (limit.absolute + steps->flushing) / chosen->probability;
    const double of_sum = count * lost + steps->epsilon / chosen->probability;
    limit.common = limit.relative + steps->per_distance * (chosen->distance + log(count)) +
                   (count - 1) * steps->addition + steps->narrowing + steps->division +
                   (of_sum < 1 ? -log1p(-of_sum) : INFINITY);
    limit.normalizer = limit.common;
    limit.relative += steps->division;
    limit.absolute += lost * exp(fmin(limit.common + limit.relative, 200));
    return isfinite(limit.common) ? limit
                                  : (bound){.expect = EXPECT_NOTHING, .normalizer = INFINITY};
}

/* The reference confirms the first row that takes arithmetic. */
static bool confirm(judgement *found, const batch *row, reason *why) {
    if (found->confirmed.whole + found->confirmed.in_part > 0 || found->failed_rows > 0 ||
        found->is_by_reference) {
        return true;
    }
    oracle *truth = oracle_create(row);
    const row_truth *estimate =
        truth != NULL || reason_no_memory(why) ? oracle_estimate(truth, &row->kind, 0, why) : NULL;
    const bool agree = estimate != NULL && (row_is_special(&estimate->facts) ||
                                            confirm_row(&found->confirmed, row, truth, 0,
                                                        ANY_COLUMN, CONFIRM_CASE_TERMS, why));
    oracle_destroy(truth);
    return agree;
}

/* ---- The choice ---- */

static void describe(failure *wrong, const batch *row, choice_verdict verdict) {
    const array x = batch_array(row, TOPK_X);
    const int64_t got = topk_column(row, verdict.place);
    *wrong = (failure){.kind = FAILURE_INDEX,
                       .has_values = true,
                       .tensor = TOPK_INDEX,
                       .column = verdict.place,
                       .expected = verdict.better,
                       .got = array_bits(batch_array(row, TOPK_INDEX), verdict.place),
                       .error_ulp = NAN,
                       .bound_ulp = NAN,
                       .factor = NAN};
    text_append(wrong->text, sizeof wrong->text, "index %" PRId64, got);
    if (verdict.kind == CHOICE_OUTSIDE) {
        text_append(wrong->text, sizeof wrong->text, " is outside a row of width %zu", x.count);
    } else if (verdict.kind == CHOICE_REPEATED) {
        text_append(wrong->text, sizeof wrong->text, " is given twice");
    } else {
        text_append(wrong->text, sizeof wrong->text,
                    ", which holds %.*g, is preferred to %zu, which holds %.*g",
                    dtype_digits(x.format), array_value(x, (size_t)got), verdict.better,
                    dtype_digits(x.format), array_value(x, verdict.better));
    }
}

static bool judge_row(judgement *found, const contract *claim, batch row, reason *why) {
    choice_verdict verdict;
    if (!topk_check_choice(&verdict, claim, &row)) {
        return reason_no_memory(why);
    }
    if (verdict.kind == CHOICE_RIGHT) {
        row.is_selected = true;
        return judge_numbers(found, claim, &row, why) && confirm(found, &row, why);
    }
    if (found->failed_rows++ == 0) {
        describe(&found->first_failure, &row, verdict);
        found->first_failure.row = found->rows;
    }
    found->strictest = ACCURACY_COUNT;
    return true;
}

static bool judge(judgement *found, const contract *claim, const batch *data, oracle *truth,
                  reason *why) {
    (void)truth; /* the weights follow from each kernel's own choice */
    found->is_by_reference |= claim->kind.weights == WEIGHTS_LOGITS;
    bool judged = true;
    for (size_t i = 0; judged && i < data->rows; i++, found->rows++) {
        judged = judge_row(found, claim, batch_rows(data, i, 1), why);
    }
    return judged;
}

static const char *explain(const batch *row) {
    const row_facts seen = logits_survey(row);
    if (batch_has(row, TOPK_BIAS) && !row_is_special(&seen)) {
        return "The largest sums of probability and bias are chosen. The bias stays out of the "
               "weights.";
    }
    return row_is_special(&seen) ? "The indices are distinct columns, whatever the row holds. NaN "
                                   "and ties rank as in argmax."
                                 : rules_of(&argmax_operation)->explain(row);
}

const rules topk_judging = {.arrays = {[TOPK_WEIGHT] = WITH_DISTANCE},
                            .estimate = estimate,
                            .bound = bound_of,
                            .judge = judge,
                            .explain = explain};
