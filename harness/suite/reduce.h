/* Gives each cause of each kernel a study and a reproducer, once a run has ended. */
#pragma once

#include "harness/suite/worklist.h"

/* Takes the narrowest case of each, on `threads` channels. If the run is stopped, the cases are
 * kept as far as they are shrunk, and those not yet begun get none. False if memory is short. */
bool reduce_findings(run_result *result, const worklist *work, target *subject,
                     const run_settings *settings, int threads, reason *why);
