#include "harness/diagnose/diagnose.h"
#include "harness/library/problem.h"

#include <stdlib.h>

static bool has_results(const batch *sizes) {
    size_t width = 0;
    for (slot_id slot = SLOT_FIRST_OUTPUT; slot < SLOT_COUNT; slot++) {
        width += batch_width(sizes, slot);
    }
    return sizes->rows > 0 && width > 0;
}

static bool diagnose(kernel_result *kernel, const rowcert_problem *problem, reason *why) {
    diagnosis *found = kernel->cases->diagnosis;
    batch piece;
    bool done = library_piece(&piece, problem, found->failure.row, SLOT_COUNT, why);
    if (done) {
        const batch row = batch_rows(&piece, 0, 1);
        done = diagnose_row(found, &kernel->claim, &row, why) &&
               diagnose_keep_row(found, kernel->name, &kernel->claim, &row, why);
    }
    batch_free(&piece);
    return done;
}

static bool judge_rows(kernel_result *kernel, const rowcert_problem *problem, reason *why) {
    if (!has_results(&problem->sizes)) {
        return library_skip(kernel->cases, "the tensors are empty", why);
    }
    judgement *found = calloc(1, sizeof *found);
    bool judged = found != NULL || reason_no_memory(why);
    for (size_t first = 0; judged && first < problem->sizes.rows;) {
        batch piece;
        judged = library_piece(&piece, problem, first, SLOT_COUNT, why) &&
                 judge_batch(found, &problem->claim, &piece, NULL, why);
        first += piece.rows;
        batch_free(&piece);
    }
    judged = judged && case_result_set(kernel->cases, &kernel->profile, found, why);
    free(found);
    return judged && (kernel->cases->verdict != VERDICT_FAIL || diagnose(kernel, problem, why));
}

const char *rowcert_judge(rowcert_report **report, const rowcert_problem *problem) {
    *report = NULL;
    reason *why = library_reason();
    if (!library_has_tensors(problem, SLOT_COUNT, why)) {
        return library_outcome(false);
    }
    run_result result;
    library_enter();
    bool judged = library_single_case(&result, "tensors", operations[problem->claim.kind.op].name,
                                      &problem->claim, &problem->sizes, why) &&
                  judge_rows(result.kernels, problem, why) && library_report(report, &result, why);
    library_leave();
    run_result_free(&result);
    return library_outcome(judged);
}
