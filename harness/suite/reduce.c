#include "harness/suite/reduce.h"

#include "harness/base/fields.h"
#include "harness/diagnose/reproducer.h"
#include "harness/diagnose/shrink.h"
#include "harness/diagnose/study/study.h"
#include "harness/run/loader.h"

#include <omp.h>
#include <stdlib.h>
#include <string.h>

static bool is_module(const target_description *described, bool faulty) {
    char *path = loader_find_module(described->backend, faulty);
    const bool same = path != NULL && strcmp(path, described->path) == 0;
    free(path);
    return same;
}

static source_id source_of(const target_description *described) {
    if (described->path == NULL) {
        return SOURCE_ELSEWHERE;
    }
    if (is_module(described, false)) {
        return SOURCE_BUILT_IN;
    }
    return is_module(described, true) ? SOURCE_FAULTY : SOURCE_PLUGIN;
}

static bool reduce_item(reproducer kept, const worklist_item *item, const kernel_result *kernel,
                        const device_kernel *subject, bool shrinks) {
    diagnosis *found = item->result->diagnosis;
    kept.kernel = kernel->name;
    kept.posed = problem_of_case(&kernel->claim, &item->spec, kept.posed.seed);
    kept.posed.claim.by_reference = false; /* a smaller input is only looked for */
    bool done =
        case_generate(&kept.posed.data, &item->spec, &kernel->claim.kind, kept.posed.seed) == NULL;
    if (done) {
        shrink_launch_of(&kept.posed, found, subject);
        done = study_run(found, subject, &kept.posed, &item->spec);
    }
    if (done && shrinks) {
        shrink(&kept.posed, found, subject);
        kept.cause = field_text(found->study, "cause");
        found->reproducer = reproducer_to_json(&kept);
        done = found->reproducer != NULL && study_shrunk(found, subject, &kept.posed);
    }
    batch_free(&kept.posed.data);
    return done;
}

bool reduce_findings(run_result *result, const worklist *work, target *subject,
                     const run_settings *settings, int threads, reason *why) {
    const target_description *described = target_describe(subject);
    reproducer common = {.source = source_of(described),
                         .backend = described->backend,
                         .overrides = settings->chosen.declares,
                         .posed.seed = settings->chosen.seed};
    common.plugin = common.source == SOURCE_PLUGIN ? described->path : NULL;
    const worklist_unit *last = work->unit_count > 0 ? &work->units[work->unit_count - 1] : NULL;
    const size_t count = last != NULL ? (size_t)(last->items - work->items) + last->count : 0;
    bool reduced = true;
#pragma omp parallel for schedule(dynamic) num_threads(threads) reduction(&& : reduced)
    for (size_t i = 0; i < count; i++) {
        const worklist_item *item = &work->items[i];
        const kernel_result *kernel = &result->kernels[item->kernel];
        const device_kernel on_device = {
            {subject, (size_t)omp_get_thread_num(), settings->stop, false},
            item->in_target,
            settings->no_guards,
            &settings->chosen};
        const bool is_stopped = settings->stop != NULL && *settings->stop;
        /* The items of other shards have no result. */
        if (!is_stopped && item->result != NULL &&
            kernel_result_is_narrowest(kernel, item->result)) {
            reduced =
                reduce_item(common, item, kernel, &on_device, !settings->no_shrink) && reduced;
        }
    }
    return reduced || reason_no_memory(why);
}
