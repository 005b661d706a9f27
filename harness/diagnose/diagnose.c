#include "harness/diagnose/diagnose.h"

#include "harness/diagnose/hypotheses.h"
#include "harness/diagnose/reproducer.h"

/* A longer row would swamp the report, and the user has it already. */
enum { MOST_KEPT_VALUES = 1 << 19 };

bool diagnose_row(diagnosis *found, const contract *claim, const batch *row, const char *kernel,
                  reason *why) {
    ranking list = {0};
    if (!hypotheses_try(&list, claim, row, &found->failure, NULL)) {
        return reason_no_memory(why);
    }
    ranking_conclude(found, &list);
    const reproducer kept = {.source = SOURCE_ELSEWHERE,
                             .kernel = kernel,
                             .cause = found->cause,
                             .posed = {.claim = *claim, .data = batch_inputs(row)}};
    return kernel == NULL || batch_input_width(row) > MOST_KEPT_VALUES ||
           (found->reproducer = reproducer_to_json(&kept)) != NULL || reason_no_memory(why);
}
