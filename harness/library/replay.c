#include "harness/diagnose/reproducer.h"
#include "harness/diagnose/study/study.h"
#include "harness/library/library.h"

static bool try_input(kernel_result *kernel, target *subject, const problem *posed,
                      json_t *document, bool diagnoses, reason *why) {
    case_result *outcome = kernel_result_add(kernel, posed);
    snprintf(outcome->id, sizeof outcome->id, "replay");
    if (outcome->excluded != NULL) {
        return true;
    }
    const device_kernel on_device = {.device.owner = subject};
    trial_result tried;
    diagnosis found;
    const trial_status status = diagnoses
                                    ? investigate_trial(&tried, &found, &on_device, posed, why)
                                    : trial_run(&tried, &on_device, posed, NULL, why);
    bool done = status == TRIAL_JUDGED
                    ? case_result_set(outcome, &kernel->profile, &tried.found, why)
                    : status == TRIAL_SKIPPED && case_result_skip(outcome, why->text, why);
    if (done && outcome->diagnosis != NULL && diagnoses) {
        *outcome->diagnosis = found;
        outcome->diagnosis->reproducer = json_incref(document);
        study_advice(outcome->diagnosis, &on_device, posed, NULL, &tried.found);
        done = (study_run(outcome->diagnosis, &on_device, posed, NULL) &&
                study_shrunk(outcome->diagnosis, &on_device, posed)) ||
               reason_no_memory(why);
    }
    trial_result_free(&tried);
    return done;
}

bool library_replay(run_result *result, target *subject, const char *path, bool diagnoses,
                    reason *why) {
    const target_description *described = target_describe(subject);
    if (described->kernel_count != 1) {
        return reason_set(why, "a replay takes a plugin of one kernel");
    }
    const target_kernel *kernel = described->kernels;
    reproducer kept;
    problem posed;
    const bool done = reproducer_load(&kept, path, why) &&
                      reproducer_pose(&posed, &kept, &kernel->claim, why) &&
                      run_result_start(result, "replay", 1, why) &&
                      run_result_add(result, kernel->name, &kernel->claim, 1, why) != NULL &&
                      try_input(result->kernels, subject, &posed, kept.document, diagnoses, why);
    reproducer_free(&kept);
    return done;
}
