/* Runs a suite on the kernels of a target. */
#ifndef HARNESS_RUN_RUN_H
#define HARNESS_RUN_RUN_H

#include "harness/run/result.h"
#include "harness/run/target.h"

#include <stdatomic.h>

/* Which kernels and cases to take. NULL takes all. */
typedef struct {
    const char *kernel_glob, *case_glob, *op, *dtype;
    const char *declares; /* overrides what each kernel declares; see contract_parse() */
    suite_id suite;
    uint64_t seed;
} selection;

typedef struct {
    selection chosen;
    size_t shard, shard_count;
    int threads;    /* 0: one for each core. Results do not depend on it. */
    bool no_guards; /* give each tensor an allocation of its exact size, for memory checkers */
    bool no_shrink;
    bool fail_fast; /* skip what remains after the first failure */
    /* Optional. Called from any thread, one call at a time. */
    void (*progress)(void *context, uint64_t done, uint64_t total);
    void *progress_context;
    const atomic_bool *stop; /* optional; once set, the cases that remain are skipped */
} run_settings;

/* Fills `result`; run_result_free() it in either case. False if the harness itself could not go
 * on. A kernel's failure is a result, not an error. */
bool run_suite(run_result *result, target *subject, const run_settings *settings, reason *why);

#endif
