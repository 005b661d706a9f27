/* Reports. The JSON document is the one model: the terminal summary and the HTML, Markdown and
 * JUnit files are all made from it. docs/reports.md describes it.
 *
 *     report_request request = {0};
 *     report_prepare(&request, &why)           before the run; false: exit 2
 *     status = report_deliver(&result, &request, &why)
 *     report_request_clear(&request)
 */
#pragma once

#include "harness/judge/result.h"

#include <stdio.h>

typedef struct {
    const char *out;         /* NULL: write no files */
    const char *waiver_path; /* NULL: no waivers */
    bool is_verbose;
    json_t *waivers; /* set by report_prepare() */
} report_request;

/* Removes an earlier pass from the folder, so that a run which gives no report leaves no green one.
 * It stays if it is among `inputs`, a list of paths that ends with NULL, or is NULL. */
bool report_withdraw(const char *folder, char *const *inputs, reason *why);

/* Reads the waivers, makes the folder and tries a write in it. On failure there is nothing to
 * clear. */
bool report_prepare(report_request *request, reason *why);
void report_request_clear(report_request *request);

/* The document of a run; json_decref() it. `waivers` is NULL or a prepared request's. */
json_t *report_build(const run_result *result, const json_t *waivers, reason *why);

/* 0: conforms; 1: does not; 3: no verdict. */
int report_status(const json_t *report);

/* The summary, within 100 columns. `folder` is where the report's files are, or NULL. Unless it is
 * verbose, it is about one screen. */
bool report_print(FILE *stream, const json_t *report, const char *folder, bool is_verbose,
                  reason *why);

/* Writes report.json, report.html, report.md, junit.xml and reproducers/NAME.json, making the
 * folder if need be. No file is replaced until all have been written. */
bool report_write(const json_t *report, const char *folder, reason *why);

/* Writes the files, if asked for, and prints the summary to standard output. Returns the report's
 * status, or 2 with `why` set. The summary is printed even if the files could not be written. */
int report_publish(const json_t *report, const report_request *request, reason *why);

/* report_build(), then report_publish(). */
int report_deliver(const run_result *result, const report_request *request, reason *why);
