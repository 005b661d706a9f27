/* Names the likely cause of a failure with the kernel at hand, by launching it a few more times. */
#pragma once

#include "harness/judge/result.h"
#include "harness/run/trial.h"

/* Sets the causes and the explanation of the failure in `tried`. They depend on that trial and on
 * the kernel alone. A kernel that hung is not launched again. False only if memory is short. */
bool investigate(diagnosis *found, const device_kernel *subject, const problem *posed,
                 const trial_result *tried, reason *why);

/* Runs the trial and, if that fails, investigates. trial_result_free() `tried` in every case. */
trial_status investigate_trial(trial_result *tried, diagnosis *found, const device_kernel *subject,
                               const problem *posed, reason *why);
