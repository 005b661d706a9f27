/* Concludes the case of results that were computed elsewhere, once their rows have been judged. */
#pragma once

#include "harness/judge/result.h"

typedef struct {
    const problem *posed;
    /* Sets `row` to one row with its outputs, which lasts until the next call. */
    bool (*load)(batch *row, void *context, uint64_t number, reason *why);
    void *context;
    bool is_of_a_suite; /* and so one of thousands */
} given_rows;

/* Has the reference confirm the row that is nearest its bound and a seeded sample of the others,
 * fills the result, and looks for the cause of a failure. Given the kernel's name, it also keeps
 * the failing row as a reproducer. */
bool given_conclude(case_result *result, profile *total, judgement *found, const given_rows *rows,
                    const char *kernel, reason *why);
