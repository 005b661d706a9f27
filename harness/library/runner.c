#include "harness/library/library.h"
#include "harness/run/layout.h"
#include "harness/suite/run.h"
#include "vectors/suite.h"

#include <stdlib.h>
#include <string.h>

_Static_assert(GUARD_BYTES >= ROWCERT_GUARD_BYTES, "the header promises these guards");

enum { MOST_THREADS = 1024 };

typedef enum {
    TEXT_KERNEL,
    TEXT_CASE,
    TEXT_OP,
    TEXT_DTYPE,
    TEXT_BACKEND,
    TEXT_DEVICE,
    TEXT_DRIVER,
    TEXT_REPLAY,
    TEXT_COUNT
} text_id;

static const char *const text_names[TEXT_COUNT] = {"kernel",  "case",   "op",     "dtype",
                                                   "backend", "device", "driver", "replay"};

struct rowcert_runner {
    char *texts[TEXT_COUNT];
    suite_id suite;
    uint64_t seed, threads;
    bool no_shrink, no_diagnosis;
    atomic_bool stop;
};

const char *rowcert_runner_create(rowcert_runner **created) {
    if (!library_given(created, "place for the runner")) {
        return library_outcome(false);
    }
    *created = calloc(1, sizeof **created);
    if (*created == NULL) {
        return library_fail("out of memory");
    }
    (*created)->suite = SUITE_STANDARD;
    atomic_init(&(*created)->stop, false);
    return NULL;
}

void rowcert_runner_destroy(rowcert_runner *runner) {
    for (text_id i = 0; runner != NULL && i < TEXT_COUNT; i++) {
        free(runner->texts[i]);
    }
    free(runner);
}

void rowcert_runner_stop(rowcert_runner *runner) {
    if (runner != NULL) {
        atomic_store(&runner->stop, true);
    }
}

static bool replace_text(char **text, const char *value, reason *why) {
    char *copy = strdup(value);
    if (copy == NULL) {
        return reason_no_memory(why);
    }
    free(*text);
    *text = copy;
    return true;
}

static bool set_number(uint64_t *number, const char *option, const char *value, uint64_t most,
                       reason *why) {
    uint64_t read = 0;
    const char *rest = value;
    if (!text_read_number(&read, &rest) || *rest != '\0' || read > most) {
        return reason_set(why, "%s must be a whole number from 0 to %ju, not '%s'", option,
                          (uintmax_t)most, value);
    }
    *number = read;
    return true;
}

static bool set_option(rowcert_runner *runner, const char *option, const char *value, reason *why) {
    format_id format = FORMAT_F32;
    if ((strcmp(option, "op") == 0 && operation_find(value) == NULL) ||
        (strcmp(option, "suite") == 0 && text_find(suite_names, value) < 0) ||
        (strcmp(option, "dtype") == 0 && !dtype_find(&format, value))) {
        return reason_set(why, "there is no %s '%s'", option, value);
    }
    for (text_id i = 0; i < TEXT_COUNT; i++) {
        if (strcmp(option, text_names[i]) == 0) {
            return replace_text(&runner->texts[i], value, why);
        }
    }
    if (strcmp(option, "suite") == 0) {
        runner->suite = (suite_id)text_find(suite_names, value);
        return true;
    }
    if (strcmp(option, "seed") == 0) {
        return set_number(&runner->seed, option, value, INT64_MAX, why);
    }
    if (strcmp(option, "threads") == 0) {
        return set_number(&runner->threads, option, value, MOST_THREADS, why);
    }
    const bool is_shrink = strcmp(option, "shrink") == 0;
    if (!is_shrink && strcmp(option, "diagnosis") != 0) {
        return reason_set(why, "there is no option '%s'", option);
    }
    if (strcmp(value, "yes") != 0 && strcmp(value, "no") != 0) {
        return reason_set(why, "%s must be yes or no, not '%s'", option, value);
    }
    *(is_shrink ? &runner->no_shrink : &runner->no_diagnosis) = strcmp(value, "no") == 0;
    return true;
}

const char *rowcert_runner_set(rowcert_runner *runner, const char *option, const char *value) {
    return library_outcome(library_given(runner, "runner") && library_given(option, "option") &&
                           library_given(value, "value") &&
                           set_option(runner, option, value, library_reason()));
}

/* The runner sees copies of the kernels, whose context is the real kernel. */
static rowcert_call own_call(const rowcert_call *call) {
    rowcert_call own = *call;
    own.context = ((const rowcert_kernel *)call->context)->context;
    return own;
}

static const char *forward_launch(const rowcert_call *call) {
    rowcert_call own = own_call(call);
    return library_launch(((const rowcert_kernel *)call->context)->launch, &own);
}

static size_t forward_scratch_bytes(const rowcert_call *call) {
    rowcert_call own = own_call(call);
    return ((const rowcert_kernel *)call->context)->scratch_bytes(&own);
}

static rowcert_kernel *forward_kernels(const rowcert_plugin *plugin) {
    rowcert_kernel *copies = calloc(plugin->kernel_count, sizeof *copies);
    for (size_t i = 0; copies != NULL && i < plugin->kernel_count; i++) {
        const rowcert_kernel *kernel = &plugin->kernels[i];
        copies[i] = *kernel;
        copies[i].launch = kernel->launch == NULL ? NULL : forward_launch;
        copies[i].scratch_bytes = kernel->scratch_bytes == NULL ? NULL : forward_scratch_bytes;
        copies[i].context = kernel;
    }
    return copies;
}

static bool rename_field(char **field, const char *name, reason *why) {
    return name == NULL || replace_text(field, name, why);
}

static bool run_target(rowcert_report **report, rowcert_runner *runner, target *subject,
                       reason *why) {
    char *const *texts = runner->texts;
    run_settings settings = {.chosen = {.kernel_glob = texts[TEXT_KERNEL],
                                        .case_glob = texts[TEXT_CASE],
                                        .op = texts[TEXT_OP],
                                        .dtype = texts[TEXT_DTYPE],
                                        .suite = runner->suite,
                                        .seed = runner->seed},
                             .shard = 1,
                             .shard_count = 1,
                             .threads = (int)runner->threads,
                             .no_shrink = runner->no_shrink,
                             .no_diagnosis = runner->no_diagnosis,
                             .stop = &runner->stop};
    run_result result = {0};
    bool ran = (texts[TEXT_REPLAY] != NULL ? library_replay(&result, subject, texts[TEXT_REPLAY],
                                                            !runner->no_diagnosis, why)
                                           : run_suite(&result, subject, &settings, why)) &&
               rename_field(&result.backend, texts[TEXT_BACKEND], why) &&
               rename_field(&result.device, texts[TEXT_DEVICE], why) &&
               rename_field(&result.driver, texts[TEXT_DRIVER], why) &&
               library_report(report, &result, why);
    run_result_free(&result);
    return ran;
}

const char *rowcert_run(rowcert_report **report, rowcert_runner *runner,
                        const rowcert_plugin *plugin) {
    if (!library_given(report, "place for the report")) {
        return library_outcome(false);
    }
    *report = NULL;
    if (!library_given(runner, "runner") || !library_given(plugin, "plugin")) {
        return library_outcome(false);
    }
    if (plugin->version != ROWCERT_PLUGIN_VERSION) {
        return library_fail("the plugin has interface version %u, and this rowcert knows %d",
                            plugin->version, ROWCERT_PLUGIN_VERSION);
    }
    if (plugin->kernels == NULL || plugin->kernel_count == 0) {
        return library_fail("the plugin has no kernels");
    }
    rowcert_kernel *kernels = forward_kernels(plugin);
    if (kernels == NULL) {
        return library_fail("out of memory");
    }
    rowcert_plugin forwarded = *plugin;
    forwarded.kernels = kernels;
    target *subject = NULL;
    reason why = {""}; /* not the thread's, which a launch that calls the library would change */
    library_enter();
    bool ran = target_adopt(&subject, &forwarded, &why) == TARGET_READY &&
               run_target(report, runner, subject, &why);
    if (subject != NULL) {
        target_close(subject);
    }
    library_leave();
    free(kernels);
    return ran ? NULL : library_fail("%s", why.text);
}
