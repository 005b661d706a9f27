/* Makes a failing input smaller and plainer for as long as it fails for the same cause. */
#pragma once

#include "harness/diagnose/investigate.h"

/* Replaces `input`, which owns its tensors and failed with `found`. The budget counts trials and
 * values, never time, so the outcome is the same on every run. It ends early, with the best so far,
 * if the run is stopped, the kernel hangs or memory is short. */
void shrink(problem *input, const diagnosis *found, const device_kernel *subject);

/* The same for its chain, rows and placement alone. */
void shrink_launch_of(problem *input, const diagnosis *found, const device_kernel *subject);
