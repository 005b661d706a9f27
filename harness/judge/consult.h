/* Puts one row to the reference, and holds its estimate to the answers. Both return NULL or what
 * went wrong, and the caller frees *answered, which holds its own arrays and borrows the rest from
 * `estimate`. */
#pragma once

#include "harness/judge/truth.h"
#include "vectors/golden.h"

#define CONSULT_DISAGREES                                                                          \
    INTERNAL_ERROR "the judge's estimate and the reference disagree, so there is no verdict"

/* Whether an estimate is within an absolute `margin` of the reference's value. */
bool consult_agrees(long double estimate, long double reference, long double margin);

/* The estimate, with the reference's values and bits. */
const char *consult_row(row_truth **answered, const row_truth *estimate, const batch *row);

/* The estimate with correctly rounded bits, for an operation with separate columns. The reference
 * gets only the columns that are within the margin of a rounding midpoint. */
const char *consult_doubtful(row_truth **answered, const row_truth *estimate, const batch *row);
