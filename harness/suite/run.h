/* Runs a suite on the kernels of a target. */
#pragma once

#include "harness/judge/result.h"
#include "harness/run/target.h"
#include "harness/suite/settings.h"

/* Fills `result`; run_result_free() it in either case. False if the harness itself could not go
 * on. A kernel's failure is a result, not an error. */
bool run_suite(run_result *result, target *subject, const run_settings *settings, reason *why);
