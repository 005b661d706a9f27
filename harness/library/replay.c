#include "harness/diagnose/reproducer.h"
#include "harness/library/library.h"

static bool try_input(kernel_result *kernel, target *subject, const reproducer *kept, reason *why) {
    case_result *outcome = kernel->cases;
    outcome->excluded = specimen_excluded(&kept->input, &kernel->claim);
    if (outcome->excluded != NULL) {
        outcome->verdict = VERDICT_SKIPPED;
        return true;
    }
    const device_kernel on_device = {{subject, 0, NULL}, 0, &kernel->claim, false};
    trial_result tried;
    diagnosis found;
    const trial_status status = specimen_try(&tried, &found, &kept->input, &on_device, why);
    const bool done = status == TRIAL_JUDGED
                          ? case_result_set(outcome, &kernel->profile, &tried.found, why)
                          : status == TRIAL_SKIPPED && library_skip(outcome, why->text, why);
    if (done && outcome->diagnosis != NULL) {
        *outcome->diagnosis = found;
        outcome->diagnosis->reproducer = json_incref(kept->document);
    }
    trial_result_free(&tried);
    return done;
}

static bool is_fit(const reproducer *kept, const contract *claim, reason *why) {
    const signature *saved = &kept->claim.kind;
    if (claim->kind.op != saved->op || claim->kind.format != saved->format) {
        return reason_set(why, "the reproducer is for %s in %s", operations[saved->op].name,
                          dtypes[saved->format].name);
    }
    return !batch_has(&kept->input.inputs, SLOT_SUM_IN) || claim->kind.state == saved->state ||
           reason_set(why, "the reproducer's states are in other formats than the kernel's");
}

bool library_replay(run_result *result, target *subject, const char *path, reason *why) {
    const target_description *described = target_describe(subject);
    if (described->kernel_count != 1) {
        return reason_set(why, "a replay takes a plugin of one kernel");
    }
    const target_kernel *kernel = described->kernels;
    reproducer kept;
    const bool done = reproducer_load(&kept, path, why) && is_fit(&kept, &kernel->claim, why) &&
                      library_single_case(result, "replay", kernel->name, &kernel->claim,
                                          &kept.input.inputs, why) &&
                      try_input(result->kernels, subject, &kept, why);
    reproducer_free(&kept);
    return done;
}
