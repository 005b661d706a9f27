#include "harness/judge/result.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

bool run_result_start(run_result *result, const char *backend, size_t most_kernels, reason *why) {
    *result = (run_result){.backend = strdup(backend),
                           .shard = 1,
                           .shard_count = 1,
                           .started = time(NULL),
                           .kernels = calloc(most_kernels, sizeof *result->kernels),
                           .filtered_kernels = calloc(most_kernels, sizeof(char *))};
    return (result->backend != NULL && result->kernels != NULL &&
            result->filtered_kernels != NULL) ||
           reason_no_memory(why);
}

kernel_result *run_result_add(run_result *result, const char *name, const contract *claim,
                              size_t most_cases, reason *why) {
    kernel_result *kernel = &result->kernels[result->kernel_count++];
    kernel->claim = *claim;
    kernel->name = strdup(name);
    kernel->cases = calloc(most_cases + 1, sizeof *kernel->cases);
    return (kernel->name != NULL && kernel->cases != NULL) || reason_no_memory(why) ? kernel : NULL;
}

case_result *kernel_result_add(kernel_result *kernel, const problem *posed) {
    case_result *added = &kernel->cases[kernel->case_count++];
    *added = (case_result){.verdict = VERDICT_SKIPPED, .excluded = problem_excluded(posed)};
    memcpy(added->id, posed->id, sizeof added->id);
    memcpy(added->size, posed->data.size, sizeof added->size);
    added->rows = problem_rows(posed);
    return added;
}

bool kernel_result_add_given(case_result **to_judge, kernel_result *kernel, const problem *posed,
                             reason *why) {
    case_result *added = kernel_result_add(kernel, posed);
    const bool is_empty = posed->data.rows == 0 || batch_output_width(&posed->data) == 0;
    *to_judge = is_empty || added->excluded != NULL ? NULL : added;
    return !is_empty ||
           case_result_skip(added, "the tensors are empty, so there is nothing to judge", why);
}

bool kernel_result_is_narrowest(const kernel_result *kernel, const case_result *own) {
    for (size_t i = 0; own->diagnosis != NULL && i < kernel->case_count; i++) {
        const case_result *other = &kernel->cases[i];
        if (other->diagnosis != NULL &&
            strcmp(other->diagnosis->cause, own->diagnosis->cause) == 0 &&
            (other->columns != own->columns ? other->columns < own->columns
                                            : strcmp(other->id, own->id) < 0)) {
            return false;
        }
    }
    return own->diagnosis != NULL;
}

bool case_result_skip(case_result *result, const char *words, reason *why) {
    result->skip_reason = strdup(words);
    return result->skip_reason != NULL || reason_no_memory(why);
}

bool case_result_set(case_result *result, profile *total, const judgement *found, reason *why) {
    result->verdict = judgement_verdict(found);
    result->excluded = result->verdict == VERDICT_SKIPPED ? "magnitude" : NULL;
    result->failed_rows = found->failed_rows;
    result->unjudged = found->unjudged;
    result->strictest = found->strictest;
    result->figures = found->figures;
    result->is_by_reference = found->is_by_reference;
    result->confirmed = found->is_by_reference ? (confirmation){result->rows, 0} : found->confirmed;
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
                                     .explanation = "No cause was looked for."};
    return true;
}

void case_result_drop_diagnosis(case_result *result) {
    if (result->diagnosis != NULL) {
        json_decref(result->diagnosis->reproducer);
        json_decref(result->diagnosis->study);
    }
    free(result->diagnosis);
    result->diagnosis = NULL;
}

static void kernel_result_free(kernel_result *kernel) {
    for (size_t i = 0; i < kernel->case_count; i++) {
        case_result_drop_diagnosis(&kernel->cases[i]);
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
