/* Launches a failing row again with one thing changed, and compares what comes back. */
#pragma once

#include "harness/run/launch.h"

typedef struct experiments {
    const device_kernel *subject;
    const contract *claim;
    /* Set by a hang, an interruption or a lack of memory. Nothing more is launched, and what the
     * experiments seem to show is void. */
    bool is_void;
} experiments;

typedef struct {
    bool passes;
    bool has_outputs;
    batch row;       /* the row in question, with its outputs if it has any; batch_free() it */
    failure stopped; /* why the launch failed, if it did */
} observation;

/* Launches as much of `inputs` around `row` as the kernel takes. */
observation experiment_run(experiments *setup, const batch *inputs, size_t row, launch_style style);

/* The same for that row alone, or as many copies of it as the kernel needs. */
observation experiment_run_alone(experiments *setup, const batch *inputs, size_t row,
                                 launch_style style);

/* Frees an observation of which only the verdict matters. */
bool observation_passes(observation seen);

/* Whether two rows have the same outputs, NaN payloads aside. */
bool outputs_agree(const batch *left, const batch *right);
