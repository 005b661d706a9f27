#include "harness/report/report.h"
#include "harness/library/library.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

struct rowcert_report {
    json_t *document;
    char *text, *json;
};

bool library_single_case(run_result *result, const char *id, const char *kernel_name,
                         const contract *claim, const batch *sizes, reason *why) {
    *result = (run_result){.shard = 1, .shard_count = 1, .started = time(NULL)};
    result->backend = strdup(id);
    result->kernels = calloc(1, sizeof *result->kernels);
    if (result->backend == NULL || result->kernels == NULL) {
        return reason_no_memory(why);
    }
    result->kernel_count = 1;
    kernel_result *kernel = result->kernels;
    kernel->claim = *claim;
    kernel->name = strdup(kernel_name);
    kernel->cases = calloc(1, sizeof *kernel->cases);
    if (kernel->name == NULL || kernel->cases == NULL) {
        return reason_no_memory(why);
    }
    kernel->case_count = 1;
    *kernel->cases = (case_result){.rows = sizes->rows, .columns = sizes->columns};
    snprintf(kernel->cases->id, sizeof kernel->cases->id, "%s", id);
    return true;
}

bool library_skip(case_result *result, const char *words, reason *why) {
    result->verdict = VERDICT_SKIPPED;
    result->skip_reason = strdup(words);
    return result->skip_reason != NULL || reason_no_memory(why);
}

static bool print_summary(rowcert_report *report, reason *why) {
    size_t size = 0;
    FILE *stream = open_memstream(&report->text, &size);
    if (stream == NULL) {
        return reason_no_memory(why);
    }
    bool printed = report_print(stream, report->document, NULL, why);
    return fclose(stream) == 0 ? printed : reason_no_memory(why);
}

bool library_report(rowcert_report **report, const run_result *result, reason *why) {
    rowcert_report *made = calloc(1, sizeof *made);
    if (made == NULL) {
        return reason_no_memory(why);
    }
    made->document = report_build(result, NULL, why);
    if (made->document != NULL && print_summary(made, why)) {
        made->json = json_dumps(made->document, JSON_COMPACT);
        if (made->json != NULL || reason_no_memory(why)) {
            *report = made;
            return true;
        }
    }
    rowcert_report_destroy(made);
    return false;
}

rowcert_verdict rowcert_report_verdict(const rowcert_report *report) {
    return report == NULL ? ROWCERT_NO_VERDICT : (rowcert_verdict)report_status(report->document);
}

const char *rowcert_report_text(const rowcert_report *report) {
    return report->text;
}

const char *rowcert_report_json(const rowcert_report *report) {
    return report->json;
}

const char *rowcert_report_write(const rowcert_report *report, const char *folder) {
    return library_outcome(report_write(report->document, folder, library_reason()));
}

void rowcert_report_destroy(rowcert_report *report) {
    if (report != NULL) {
        json_decref(report->document);
        free(report->text);
        free(report->json);
        free(report);
    }
}
