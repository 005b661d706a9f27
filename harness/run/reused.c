/* Trials that follow other calls at the same addresses. Each earlier call is like the trial's own
 * in one more respect, so a kernel that keeps a plan or a result, and forgets part of what that
 * depends on, has kept the wrong one. */
#include "harness/run/trial.h"

/* Launches zeros, whose results are not judged. */
static attempt launch_zeros(const device_kernel *subject, const contract *claim, batch sizes,
                            unsigned placement, reason *why) {
    attempt earlier = {.data = sizes, .style = {.placement = placement, .poison = POISON_NAN}};
    earlier.data.kind = claim->kind;
    const problem posed = {.claim = *claim, .data = earlier.data, .launch_rows = sizes.rows};
    if (problem_excluded(&posed) == NULL) {
        earlier.status = LAUNCH_ERROR;
        if ((batch_allocate_inputs(&earlier.data) && batch_allocate_outputs(&earlier.data)) ||
            reason_no_memory(why)) {
            launch_attempts(&earlier, 1, subject, claim, why);
        }
    }
    return earlier;
}

/* Unless the kernel breaks down in one of them, which fails it. */
static trial_status launch_earlier_calls(const trial *run, const batch *data) {
    const contract *claim = &run->posed->claim;
    batch same = batch_sizes(data);
    same.rows = same.rows < claim->rows.last ? same.rows : claim->rows.last;
    batch wider = same, shorter = same;
    wider.columns += claim->columns.multiple;
    shorter.rows -= same.rows > 1;
    const struct {
        batch sizes;
        unsigned placement;
        bool is_by_sibling;
    } calls[] = {{wider, 0, false},
                 {same, 0, true},
                 {shorter, 0, false},
                 {same, 0, false},
                 {same, run->posed->placement, false}};
    trial_status status = TRIAL_JUDGED;
    for (size_t i = 0; status == TRIAL_JUDGED && run->result->found.failed_rows == 0 &&
                       i < sizeof calls / sizeof *calls;
         i++) {
        device_kernel caller = *run->subject;
        const target_description *described = target_describe(caller.device.owner);
        if (calls[i].is_by_sibling) {
            caller.kernel = description_sibling(described, caller.kernel, caller.chosen);
        }
        const bool is_own = caller.kernel == run->subject->kernel;
        if (calls[i].is_by_sibling && is_own) {
            continue;
        }
        attempt ended =
            launch_zeros(&caller, is_own ? claim : &described->kernels[caller.kernel].claim,
                         calls[i].sizes, calls[i].placement, run->why);
        /* What becomes of the sibling is for its own cases to tell. */
        status = is_own ? trial_record(run->result, ended.status, &ended.wrong) : TRIAL_JUDGED;
        const batch inputs = batch_inputs(&ended.data);
        status = trial_keep_evidence(run, &inputs, 0, ended.style) ? status : TRIAL_ERROR;
        batch_free(&ended.data);
    }
    return status;
}

trial_status trial_reused(const trial *run, batch *data) {
    device_kernel alone = *run->subject;
    alone.device.is_held = true;
    trial held = *run;
    held.subject = &alone;
    remote_hold(&run->subject->device);
    trial_status status = launch_earlier_calls(&held, data);
    if (status == TRIAL_JUDGED && run->result->found.failed_rows == 0) {
        status = trial_call(&held, data);
    }
    remote_release(&run->subject->device);
    return status;
}
