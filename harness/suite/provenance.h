/* What a run records about itself, so that its report is evidence. */
#pragma once

#include "harness/judge/result.h"
#include "harness/run/target.h"
#include "harness/suite/settings.h"

/* Fills all of `result` but its kernels, its time taken and whether it was interrupted. */
bool provenance_record(run_result *result, const target_description *described,
                       const run_settings *settings, reason *why);
