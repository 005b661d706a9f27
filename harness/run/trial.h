/* Tries one case on one kernel: launches it several ways, and judges what comes back. */
#ifndef HARNESS_RUN_TRIAL_H
#define HARNESS_RUN_TRIAL_H

#include "harness/run/launch.h"

/* Any input can be tried: of `spec`, only id, placement, chain_steps and launch_rows are read. */
typedef struct {
    const case_spec *spec;
    const batch *inputs;
    uint64_t seed;
    oracle *truth; /* of the inputs, or of the rows that they repeat; or NULL */
} trial;

typedef struct {
    judgement found;
    /* If the case failed: the call that did, which for a chain is one of its steps, and how it was
     * launched. Its outputs are NULL if it gave none. The failure's row is row `evidence_row`. */
    batch evidence;
    size_t evidence_row;
    launch_style style;
} trial_result;

typedef enum {
    TRIAL_JUDGED,
    TRIAL_SKIPPED, /* the reason says why */
    TRIAL_ERROR    /* the harness could not go on */
} trial_status;

/* trial_result_free() the result in every case. */
trial_status trial_run(trial_result *result, const device_kernel *subject, const trial *asked,
                       reason *why);
void trial_result_free(trial_result *result);

/* The rows that the case takes on this kernel's device, at once or in several launches. */
uint64_t trial_rows(const case_spec *spec, size_t rows, const contract *claim);

/* Whether that is more than the host holds, so that the rows are repeated on the device. */
bool trial_is_tiled(const case_spec *spec, const contract *claim);

/* The kinds of trial. Each adds to `result`. */

/* One call, repeated with other poison and other orders of waves. Fills the outputs of `data`. */
trial_status trial_call(trial_result *result, batch *data, const device_kernel *subject,
                        unsigned placement, oracle *truth, reason *why);
trial_status trial_chain(trial_result *result, const device_kernel *subject, const trial *asked,
                         reason *why);
trial_status trial_tiled(trial_result *result, const device_kernel *subject, const trial *asked,
                         reason *why);

/* Records what a launch that did not end well means for the trial. */
trial_status trial_record(trial_result *result, launch_status status, const failure *wrong);

/* Keeps a copy of `data` as the evidence, if the trial has failed and has none yet. */
bool trial_keep_evidence(trial_result *result, const batch *data, uint64_t first_row,
                         launch_style style, reason *why);

#endif
