/* What a run found: all that a report is made from. */
#pragma once

#include "harness/judge/judgement.h"
#include "harness/judge/problem.h"

#include <jansson.h>

enum { OTHER_CAUSES = 12, MOST_ADVICE = 3 };

/* A failure with its likely cause. The report gathers a kernel's failures into findings by cause.
 */
typedef struct {
    failure failure;
    char cause[48];        /* a stable name, such as "dropped-element"; "unknown" if none fits */
    char explanation[400]; /* the cause in this case's terms */
    /* Static names, then NULLs: causes that explain the case too, and those that merely might. */
    const char *also_fits[OTHER_CAUSES], *not_ruled_out[OTHER_CAUSES];
    bool is_confirmed; /* by an input that was made to test the cause */
    /* NULL, or a small input that still fails, as the document that `rowcert replay` reads. Of each
     * cause, the case with the fewest columns has one; among equals, the lowest id. */
    json_t *reproducer;
    /* For some of those causes, declarations that would excuse the failure. Any may be empty. */
    struct {
        const char *cause;
        char declares[160];
    } advice[MOST_ADVICE];
    json_t *study; /* what experiments showed, for the same case as the reproducer; or NULL */
} diagnosis;

typedef struct {
    char id[CASE_ID_SIZE];
    verdict_id verdict;
    AXIS_SIZES;
    inconclusive_from unjudged; /* VERDICT_INCONCLUSIVE */
    uint64_t failed_rows;
    accuracy_id strictest;
    figures figures;
    double p99_ulp;
    confirmation confirmed;
    bool is_by_reference;
    char *skip_reason;    /* VERDICT_SKIPPED: a claimed case that has no result, and why */
    const char *excluded; /* VERDICT_SKIPPED: the case is not claimed; see problem_excluded() */
    diagnosis *diagnosis; /* VERDICT_FAIL */
} case_result;

typedef struct {
    char *name;
    contract claim;
    case_result *cases; /* of this shard */
    size_t case_count;
    profile profile;
} kernel_result;

/* Strings are owned, may be NULL, and may hold any bytes. */
typedef struct {
    char *backend; /* "cuda", "sim32", "files", ... */
    char *device, *driver, *compiler;
    char *plugin_path, *plugin_sha256;
    int wave_size;
    char *suite; /* NULL for a user's own tensors */
    /* Of vectors that were read from files; empty for those that this build makes. */
    char vectors_sha256[65];
    uint64_t seed;
    size_t shard, shard_count; /* 1 of 1 for a whole run */
    char *kernel_filter, *op_filter, *dtype_filter, *case_filter;
    char **filtered_kernels; /* the names that the filters left out */
    size_t filtered_count;
    bool interrupted;
    const char *weakened_by; /* static: a flag that left a check out, or NULL */
    int64_t started;         /* seconds since 1970 */
    double seconds;
    kernel_result *kernels;
    size_t kernel_count;
} run_result;

/* Starts a result with room for `most_kernels`. run_result_free() it in either case. */
bool run_result_start(run_result *result, const char *backend, size_t most_kernels, reason *why);

/* Adds a kernel with room for `most_cases`. NULL if memory is short. */
kernel_result *run_result_add(run_result *result, const char *name, const contract *claim,
                              size_t most_cases, reason *why);

/* Adds the problem as a case that is skipped so far, and `excluded` if it is outside its claim. */
case_result *kernel_result_add(kernel_result *kernel, const problem *posed);

/* The same for a user's own tensors. *to_judge is NULL if they are excluded, or hold no result. */
bool kernel_result_add_given(case_result **to_judge, kernel_result *kernel, const problem *posed,
                             reason *why);

/* Whether this is the failure of its cause that gets the reproducer. */
bool kernel_result_is_narrowest(const kernel_result *kernel, const case_result *own);

/* Says why a claimed case has no result. */
bool case_result_skip(case_result *result, const char *words, reason *why);

/* Fills a case's verdict and figures from its judgement, and adds its profile to the kernel's.
 * A failure gets a diagnosis with cause "unknown". */
bool case_result_set(case_result *result, profile *total, const judgement *found, reason *why);

void case_result_drop_diagnosis(case_result *result);

void run_result_free(run_result *result);
