/* The work of a run: which cases, on which kernels, in this shard. */
#ifndef HARNESS_RUN_AGENDA_H
#define HARNESS_RUN_AGENDA_H

#include "harness/run/run.h"

/* One case on one kernel. */
typedef struct {
    case_spec spec;
    size_t kernel;       /* in the run's result */
    size_t in_target;    /* the same kernel in the target's description */
    case_result *result; /* its place in the run's result */
    unsigned inputs;     /* equal for the kernels that get equal inputs, with equal answers */
    size_t listed;       /* how many cases the suite has for this kernel */
} agenda_item;

/* Items that share their inputs, and so one generation of them and one oracle. */
typedef struct {
    agenda_item *items;
    size_t count;
    uint64_t cost; /* roughly, in elements */
} agenda_unit;

typedef struct {
    agenda_item *items;
    agenda_unit *units;
    size_t unit_count;
    uint64_t cost;
} agenda;

/* Whether the selection takes the kernel. */
bool agenda_takes(const selection *chosen, const target_kernel *kernel);

/* Fills the kernels of `result`, with every case still skipped, and lists what is to be run.
 * agenda_free() it in either case. */
bool agenda_make(agenda *work, run_result *result, const target_description *described,
                 const run_settings *settings, reason *why);
void agenda_free(agenda *work);

#endif
