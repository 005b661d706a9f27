/* The work of a run: which cases, on which kernels, in this shard. */
#pragma once

#include "harness/judge/result.h"
#include "harness/run/target.h"
#include "harness/suite/settings.h"

/* One case on one kernel. */
typedef struct {
    case_spec spec;
    size_t kernel;       /* in the run's result */
    size_t in_target;    /* the same kernel in the target's description */
    case_result *result; /* its place in the run's result */
    uint64_t inputs;     /* equal for the kernels that get equal inputs, with equal answers */
} worklist_item;

/* Items that share their inputs, and so one generation of them and one oracle. */
typedef struct {
    worklist_item *items;
    size_t count;
    uint64_t cost; /* roughly, in elements */
} worklist_unit;

typedef struct {
    worklist_item *items;
    worklist_unit *units;
    size_t unit_count;
    uint64_t cost;
} worklist;

/* Fills the kernels of `result`, with every case still skipped, and lists what is to be run.
 * worklist_free() it in either case. */
bool worklist_make(worklist *work, run_result *result, const target_description *described,
                   const run_settings *settings, reason *why);
void worklist_free(worklist *work);
