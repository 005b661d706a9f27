/* Finds out whether a failure comes of a row's surroundings rather than its values: the size of the
 * launch, the memory around it, the order of waves, its placement or other rows. */
#pragma once

#include "harness/diagnose/causes.h"
#include "harness/diagnose/experiment.h"
#include "harness/run/trial.h"

typedef struct {
    experiments setup;
    ranking list;
    const failure *wrong;
    const batch *call; /* that failed */
    size_t row;
    launch_style style;
} investigation;

/* Of a launch past 65,535 rows or 2 GiB: tries the same rows in a small one. */
void surroundings_blame_size(investigation *on, const problem *posed);

/* Of a call that followed others at its addresses: tries it in a new process, where that is cheap.
 */
void surroundings_blame_earlier_calls(investigation *on);

/* Tries the whole call with each placement undone. */
void surroundings_blame_placement(investigation *on);

/* Of a failure that is known to be in one row: tries that row alone, in several ways. */
void surroundings_blame_row(investigation *on);
