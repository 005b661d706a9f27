#include "harness/diagnose/diagnose.h"

#include "harness/diagnose/hypotheses.h"
#include "harness/diagnose/reproducer.h"

bool diagnose_row(diagnosis *found, const contract *claim, const batch *row, reason *why) {
    ranking list = {0};
    if (found->failure.has_values && !hypotheses_try(&list, claim, row, &found->failure)) {
        return reason_no_memory(why);
    }
    ranking_conclude(found, &list);
    return true;
}

bool diagnose_keep_row(diagnosis *found, const char *kernel, const contract *claim,
                       const batch *row, reason *why) {
    reproducer kept = {.source = SOURCE_ELSEWHERE,
                       .kernel = kernel,
                       .cause = found->cause,
                       .claim = *claim,
                       .input = {.inputs = batch_inputs(row)}};
    kept.input.inputs.kind = claim->kind;
    json_decref(found->reproducer);
    found->reproducer = reproducer_to_json(&kept);
    return found->reproducer != NULL || reason_no_memory(why);
}
