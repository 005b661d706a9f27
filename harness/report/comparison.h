/* What changed between two reports: of two commits, say, or of a kernel and its port. */
#pragma once

#include "harness/base/reason.h"

#include <jansson.h>
#include <stdio.h>

typedef enum {
    CHANGE_FAILING,  /* fails now without a waiver, and did not fail before */
    CHANGE_VANISHED, /* passed or failed before, and has no such verdict now */
    CHANGE_WEAKENED, /* the kernel declares a looser accuracy class */
    CHANGE_GROWN,    /* the worst error */
    CHANGE_GATES,    /* those above can fail a comparison */
    CHANGE_MENDED = CHANGE_GATES,
    CHANGE_STILL_FAILING,
    CHANGE_WAIVED,
    CHANGE_REDECLARED, /* some other option of the contract differs */
    CHANGE_ADDED,
    CHANGE_COUNT
} change_id;

extern const char *const change_names[CHANGE_COUNT];

typedef struct {
    unsigned gates; /* bit i: change i gives exit status 1 */
    double growth;  /* the share by which a case's worst error may grow unremarked */
} comparison_rules;

/* Kernels are matched by name, and cases by id. Returns the document that `rowcert compare --json`
 * prints, with its `exit_status`; NULL if memory is short. */
json_t *comparison_make(const json_t *before, const json_t *after, const comparison_rules *rules);

bool comparison_print(FILE *stream, const json_t *comparison, reason *why);
