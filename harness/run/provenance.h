/* What a run records about itself, so that its report is evidence. */
#ifndef HARNESS_RUN_PROVENANCE_H
#define HARNESS_RUN_PROVENANCE_H

#include "harness/run/run.h"

/* Fills all of `result` but its kernels, its time taken and whether it was interrupted. */
bool provenance_record(run_result *result, const target_description *described,
                       const run_settings *settings, reason *why);

#endif
