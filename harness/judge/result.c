#include "harness/judge/result.h"

#include <stdlib.h>

bool case_result_set(case_result *result, profile *total, const judgement *found, reason *why) {
    result->verdict = judgement_verdict(found);
    result->failed_rows = found->failed_rows;
    result->unjudged = found->unjudged;
    result->strictest = found->strictest;
    result->figures = found->figures;
    result->p99_ulp = histogram_p99(found->profile.histogram, found->figures.max_ulp);
    profile_add(total, &found->profile);
    if (result->verdict != VERDICT_FAIL) {
        return true;
    }
    result->diagnosis = malloc(sizeof *result->diagnosis);
    if (result->diagnosis == NULL) {
        return reason_no_memory(why);
    }
    *result->diagnosis = (diagnosis){.failure = found->first_failure,
                                     .cause = "unknown",
                                     .explanation = "The evidence fits no known cause."};
    return true;
}

static void kernel_result_free(kernel_result *kernel) {
    for (size_t i = 0; i < kernel->case_count; i++) {
        if (kernel->cases[i].diagnosis != NULL) {
            json_decref(kernel->cases[i].diagnosis->reproducer);
        }
        free(kernel->cases[i].diagnosis);
        free(kernel->cases[i].skip_reason);
    }
    free(kernel->cases);
    free(kernel->name);
}

void run_result_free(run_result *result) {
    for (size_t i = 0; i < result->kernel_count; i++) {
        kernel_result_free(&result->kernels[i]);
    }
    free(result->kernels);
    for (size_t i = 0; i < result->filtered_count; i++) {
        free(result->filtered_kernels[i]);
    }
    free(result->filtered_kernels);
    char *texts[] = {result->backend,       result->device,      result->driver,
                     result->compiler,      result->plugin_path, result->plugin_sha256,
                     result->suite,         result->op_filter,   result->dtype_filter,
                     result->kernel_filter, result->case_filter};
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++) {
        free(texts[i]);
    }
    *result = (run_result){0};
}
