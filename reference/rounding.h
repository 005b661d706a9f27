/* From an interval to an answer: rounding to nearest, ties to even. */
#ifndef REFERENCE_ROUNDING_H
#define REFERENCE_ROUNDING_H

#include "reference/answer.h"
#include "reference/interval.h"

/* False if x is too wide to give one answer for all the numbers in it. */
bool rounding_settle(answer *y, format_id format, const interval *x);

bool rounding_exact(answer *y, format_id format, dyadic value);

/* Zero, an infinity or NaN. */
void rounding_special(answer *y, format_id format, value_kind kind);

/* The same, for y[0 .. length). */
void rounding_fill(answer *y, size_t length, format_id format, value_kind kind);

#endif
