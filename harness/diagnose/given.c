#include "harness/diagnose/given.h"

#include "harness/diagnose/advice.h"
#include "harness/diagnose/diagnose.h"
#include "harness/diagnose/study/study.h"
#include "harness/judge/confirm.h"
#include "harness/judge/consult.h"
#include "harness/judge/judge.h"
#include "vectors/random.h"

enum { SAMPLED_ROWS = 3 };

/* A row that passed, and that the reference answers whole, must pass the proved decision too. */
static bool confirm(judgement *found, const given_rows *rows, uint64_t number, size_t column,
                    reason *why) {
    batch row;
    if (!rows->load(&row, rows->context, number, why)) {
        return false;
    }
    contract strict = rows->posed->claim;
    if (batch_queries(&row) > 0) {
        const size_t any = random_below(&(random_stream){number}, batch_queries(&row));
        row = row.kind.op->query(&row, column == ANY_COLUMN ? any : column / row.dim);
        strict.kind = row.kind;
    }
    const uint64_t before = found->confirmed.whole;
    oracle *truth = oracle_create(&row);
    bool agree = (truth != NULL || reason_no_memory(why)) &&
                 confirm_row(&found->confirmed, &row, truth, 0, column,
                             rows->is_of_a_suite ? CONFIRM_CASE_TERMS : CONFIRM_OWN_TERMS, why);
    if (agree && found->confirmed.whole > before && judgement_verdict(found) == VERDICT_PASS) {
        strict.by_reference = true;
        judgement again = {.strictest = ACCURACY_COUNT};
        agree = judge_batch(&again, &strict, &row, truth, why) &&
                (again.failed_rows == 0 || reason_set(why, CONSULT_DISAGREES));
    }
    oracle_destroy(truth);
    return agree;
}

static bool confirm_sample(judgement *found, const given_rows *rows, reason *why) {
    const uint64_t count = rows->posed->data.rows, nearest = found->nearest.row;
    bool agree = confirm(found, rows, nearest, found->nearest.column, why);
    /* One from each of as many stretches of the other rows. */
    const uint64_t others = rows->is_of_a_suite        ? 0
                            : count - 1 < SAMPLED_ROWS ? count - 1
                                                       : SAMPLED_ROWS;
    random_stream draw = random_branch((random_stream){count}, rows->posed->data.columns);
    for (uint64_t i = 0; agree && i < others; i++) {
        const uint64_t stretch = (count - 1) / others;
        const uint64_t number = i * stretch + random_below(&draw, stretch);
        agree = confirm(found, rows, number + (number >= nearest), ANY_COLUMN, why);
    }
    return agree;
}

static bool judge_again(judgement *judged, diagnosis *found, const contract *claim, void *context) {
    const given_rows *rows = context;
    reason unasked;
    batch row;
    *judged = (judgement){.omits_plot = true};
    while (judged->rows < rows->posed->data.rows && judged->failed_rows == 0) {
        if (!rows->load(&row, rows->context, judged->rows, &unasked)) {
            return false;
        }
        row.kind = claim->kind;
        if (!judge_batch(judged, claim, &row, NULL, &unasked)) {
            return false;
        }
    }
    *found = (diagnosis){.failure = judged->first_failure};
    return judged->failed_rows == 0 || diagnose_row(found, claim, &row, NULL, &unasked);
}

static bool explain(diagnosis *found, const judgement *judged, const given_rows *rows,
                    const char *kernel, reason *why) {
    const contract *claim = &rows->posed->claim;
    batch row;
    if (!rows->load(&row, rows->context, found->failure.row, why) ||
        !diagnose_row(found, claim, &row, kernel, why)) {
        return false;
    }
    advice_try(found, claim, judged, judge_again, (void *)rows);
    return rows->load(&row, rows->context, found->failure.row, why) &&
           (study_given(found, claim, kernel != NULL ? &row : NULL) || reason_no_memory(why));
}

bool given_conclude(case_result *result, profile *total, judgement *found, const given_rows *rows,
                    const char *kernel, reason *why) {
    const bool is_open = found->rows > 0 && found->failed_rows == 0 &&
                         confirm_is_due(found, rows->posed->claim.kind.op);
    return (!is_open || confirm_sample(found, rows, why)) &&
           case_result_set(result, total, found, why) &&
           (result->verdict != VERDICT_FAIL ||
            explain(result->diagnosis, found, rows, kernel, why));
}
