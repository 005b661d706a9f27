/* How a suite is to be run. */
#pragma once

#include "harness/judge/selection.h"
#include "vectors/suite.h"

#include <stdatomic.h>

typedef struct {
    selection chosen;
    size_t shard, shard_count;
    int threads;    /* 0: one for each core. Results do not depend on it. */
    bool no_guards; /* give each tensor an allocation of its exact size, for memory checkers */
    bool no_shrink, no_diagnosis;
    bool fail_fast; /* skip what remains after the first failure */
    /* Optional. Called from any thread, one call at a time. */
    void (*progress)(void *context, uint64_t done, uint64_t total);
    void *progress_context;
    const atomic_bool *stop; /* optional; once set, the cases that remain are skipped */
} run_settings;
