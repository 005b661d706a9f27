#include "harness/suite/run.h"

#include "harness/diagnose/study/study.h"
#include "harness/run/trial.h"
#include "harness/suite/provenance.h"
#include "harness/suite/reduce.h"
#include "harness/suite/worklist.h"

#include <omp.h>
#include <stdlib.h>
#include <string.h>

/* A kernel that hangs on so many cases in a row has failed, and would hang the run for hours. */
enum { MOST_TIMEOUTS_IN_A_ROW = 8 };

typedef struct {
    run_result *result;
    target *subject;
    const run_settings *settings;
    atomic_int *timeouts; /* for each kernel */
    atomic_bool has_failed;
    atomic_bool is_broken;
    reason *why; /* set by the thread that sets is_broken */
    uint64_t done;
} running;

static void break_off(running *run, const reason *why) {
    if (!atomic_exchange(&run->is_broken, true)) {
        *run->why = *why;
    }
}

static bool is_stopped(const running *run) {
    return run->settings->stop != NULL && *run->settings->stop;
}

static const char *reason_to_skip(const running *run, const worklist_item *item) {
    if (is_stopped(run) || run->is_broken) {
        return "interrupted";
    }
    if (run->settings->fail_fast && run->has_failed) {
        return "the run ended at its first failure";
    }
    if (run->timeouts[item->kernel] >= MOST_TIMEOUTS_IN_A_ROW) {
        return "the kernel hung on the cases before";
    }
    return NULL;
}

static bool try_item(running *run, const worklist_item *item, const batch *inputs, oracle *truth,
                     size_t channel, reason *why) {
    kernel_result *kernel = &run->result->kernels[item->kernel];
    const device_kernel subject = {{run->subject, channel, run->settings->stop, false},
                                   item->in_target,
                                   run->settings->no_guards,
                                   &run->settings->chosen};
    problem posed = problem_of_case(&kernel->claim, &item->spec, run->settings->chosen.seed);
    memcpy(posed.data.tensors, inputs->tensors, sizeof inputs->tensors);
    trial_result tried;
    const trial_status status = trial_run(&tried, &subject, &posed, truth, why);
    bool recorded = status == TRIAL_SKIPPED && case_result_skip(item->result, why->text, why);
    if (status == TRIAL_JUDGED) {
#pragma omp critical(rowcert_profile)
        recorded = case_result_set(item->result, &kernel->profile, &tried.found, why);
        const bool fails = tried.found.failed_rows > 0;
        if (fails && tried.found.first_failure.kind == FAILURE_TIMEOUT) {
            run->timeouts[item->kernel]++;
        } else if (inputs->rows > 0) {
            run->timeouts[item->kernel] = 0;
        }
        if (fails) {
            run->has_failed = true;
        }
        diagnosis *found = item->result->diagnosis;
        if (fails && recorded && !run->settings->no_diagnosis) {
            recorded = investigate(found, &subject, &posed, &tried, why);
            study_advice(found, &subject, &posed, &item->spec, &tried.found);
        }
    }
    trial_result_free(&tried);
    return recorded;
}

static bool generate(batch *inputs, oracle **truth, const case_spec *spec, const signature *kind,
                     uint64_t seed, reason *why) {
    if (!reason_take(why, case_generate(inputs, spec, kind, seed))) {
        return false;
    }
    *truth = oracle_create(inputs);
    return *truth != NULL || reason_no_memory(why);
}

static void run_unit(running *run, const worklist_unit *unit, size_t channel) {
    batch inputs = {0};
    oracle *truth = NULL;
    for (size_t i = 0; i < unit->count; i++) {
        const worklist_item *item = &unit->items[i];
        if (item->result->excluded != NULL) {
            continue;
        }
        const signature *kind = &run->result->kernels[item->kernel].claim.kind;
        const char *skipped = reason_to_skip(run, item);
        reason why;
        const bool recorded = skipped != NULL
                                  ? case_result_skip(item->result, skipped, &why)
                                  : (truth != NULL || generate(&inputs, &truth, &item->spec, kind,
                                                               run->settings->chosen.seed, &why)) &&
                                        try_item(run, item, &inputs, truth, channel, &why);
        if (!recorded) {
            reason_write(&why, "case %s: %s", item->spec.id, why.text);
            break_off(run, &why);
        }
    }
    oracle_destroy(truth);
    batch_free(&inputs);
}

static int thread_count(const running *run) {
    const int wanted = run->settings->threads > 0 ? run->settings->threads : omp_get_max_threads();
    const int channels = (int)target_channels(run->subject);
    return wanted < channels ? wanted : channels;
}

/* Narrow cases keep the device's worker busy and wide ones the cores, so the threads take theirs
 * from as many stretches of the worklist in turn. */
static void run_agenda(running *run, const worklist *work) {
    const run_settings *settings = run->settings;
    const size_t threads = (size_t)thread_count(run);
    const size_t stretch = (work->unit_count + threads - 1) / threads;
#pragma omp parallel for schedule(dynamic) num_threads(threads)
    for (size_t turn = 0; turn < stretch * threads; turn++) {
        const size_t i = turn % threads * stretch + turn / threads;
        if (i >= work->unit_count) {
            continue;
        }
        run_unit(run, &work->units[i], (size_t)omp_get_thread_num());
#pragma omp critical(rowcert_progress)
        if (settings->progress != NULL) {
            run->done += work->units[i].cost;
            settings->progress(settings->progress_context, run->done, work->cost);
        }
    }
}

bool run_suite(run_result *result, target *subject, const run_settings *settings, reason *why) {
    const double started = omp_get_wtime();
    const target_description *described = target_describe(subject);
    running run = {.result = result, .subject = subject, .settings = settings, .why = why};
    worklist work = {0};
    bool ran = provenance_record(result, described, settings, why) &&
               worklist_make(&work, result, described, settings, why);
    run.timeouts = ran ? calloc(result->kernel_count + 1, sizeof *run.timeouts) : NULL;
    ran = ran && (run.timeouts != NULL || reason_no_memory(why));
    if (ran) {
        run_agenda(&run, &work);
        ran = !run.is_broken;
    }
    result->interrupted = is_stopped(&run);
    if (ran && !settings->no_diagnosis) {
        ran = reduce_findings(result, &work, subject, settings, thread_count(&run), why);
    }
    result->seconds = omp_get_wtime() - started;
    free(run.timeouts);
    worklist_free(&work);
    return ran;
}
