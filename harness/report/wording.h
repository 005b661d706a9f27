/* What every rendering of a report says alike. */
#pragma once

#include "harness/report/sentence.h"

/* "Conforms", "Does not conform" or "No verdict". */
const char *wording_headline(const json_t *report);

/* "pass", "fail", "waived" or "open": the colour of a report's or a kernel's verdict. */
const char *wording_tone(const json_t *report_or_kernel);

/* The columns of the table of kernels, after the name. */
enum {
    CELL_VERDICT,
    CELL_CASES,
    CELL_WORST,
    CELL_MEAN,
    CELL_P99,
    CELL_ROUNDED,
    CELL_BOUND,
    CELL_MEETS,
    CELL_COUNT
};
extern const char *const cell_titles[CELL_COUNT];
extern const char cell_legend[];

json_int_t wording_judged(const json_t *kernel); /* its cases with a verdict */
void wording_cells(phrase cells[CELL_COUNT], const json_t *kernel);

/* These return a new JSON string, or NULL if memory is short. */
json_t *wording_subject(const json_t *report); /* what ran, and where */
json_t *wording_conventions(const json_t *kernel);
json_t *wording_waiver(const json_t *waiver);

/* These return a new object of labelled lines. `folder` holds the report's files: "" for the
 * reader's own, and NULL if there are none. */
json_t *wording_finding(const json_t *finding, const char *folder);
json_t *wording_evidence(const json_t *report);
