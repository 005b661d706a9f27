/* Tries one problem on one kernel: launches it several ways, and judges what comes back. */
#pragma once

#include "harness/judge/problem.h"
#include "harness/run/launch.h"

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

/* `truth` is the oracle of the problem's inputs, or NULL. trial_result_free() the result in every
 * case. */
trial_status trial_run(trial_result *result, const device_kernel *subject, const problem *posed,
                       oracle *truth, reason *why);
void trial_result_free(trial_result *result);

/* Whether the problem takes more than the host holds, so that its rows are repeated on the device.
 */
bool trial_repeats_on_device(const problem *posed);

/* The kinds of trial. Each adds to `result`. */
typedef struct {
    trial_result *result;
    const device_kernel *subject;
    const problem *posed;
    oracle *truth;
    reason *why;
} trial;

/* One call, repeated with other poison and other orders of waves. Fills the outputs of `data`. */
trial_status trial_call(const trial *run, batch *data);
trial_status trial_reused(const trial *run, batch *data);
trial_status trial_chain(const trial *run, const batch *inputs);
trial_status trial_repeated(const trial *of, const batch *inputs);

/* Records what a launch that did not end well means for the trial. */
trial_status trial_record(trial_result *result, launch_status status, const failure *wrong);

/* Keeps a copy of `data` as the evidence, if the trial has failed and has none yet. */
bool trial_keep_evidence(const trial *run, const batch *data, uint64_t first_row,
                         launch_style style);
