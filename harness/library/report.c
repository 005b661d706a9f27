#include "harness/report/report.h"
#include "harness/library/library.h"

#include <stdlib.h>

struct rowcert_report {
    json_t *document;
    char *text, *json;
};

static bool print_summary(rowcert_report *report, reason *why) {
    size_t size = 0;
    FILE *stream = open_memstream(&report->text, &size);
    if (stream == NULL) {
        return reason_no_memory(why);
    }
    bool printed = report_print(stream, report->document, NULL, true, why);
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
    return report == NULL ? "There is no report.\n" : report->text;
}

const char *rowcert_report_json(const rowcert_report *report) {
    return report == NULL ? "null" : report->json;
}

const char *rowcert_report_write(const rowcert_report *report, const char *folder) {
    return library_outcome(library_given(report, "report") && library_given(folder, "folder") &&
                           report_write(report->document, folder, library_reason()));
}

const char *rowcert_report_withdraw(const char *folder) {
    return library_outcome(library_given(folder, "folder") &&
                           report_withdraw(folder, NULL, library_reason()));
}

void rowcert_report_destroy(rowcert_report *report) {
    if (report != NULL) {
        json_decref(report->document);
        free(report->text);
        free(report->json);
        free(report);
    }
}
