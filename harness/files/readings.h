/* Judges rows that are known only as ranges of values, because they were printed with few digits.
 * A row passes if every choice of results passes, and fails if every choice fails. */
#pragma once

#include "harness/judge/judge.h"
#include "harness/text/printed.h"

typedef struct {
    judgement found;
    /* Rows whose digits fit both right and wrong values. `found` has them as inconclusive. */
    uint64_t unclear_rows, first_unclear_row;
    tensor_id unclear_tensor; /* where the first of them lacks digits */
} readings_verdict;

/* `pieces` holds the same rows under each reading. */
bool readings_judge(readings_verdict *verdict, const contract *claim,
                    const batch pieces[READING_COUNT], reason *why);
