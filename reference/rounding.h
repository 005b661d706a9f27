/* From an interval to an answer: rounding to nearest, ties to even. */
#pragma once

#include "reference/answer.h"
#include "reference/interval.h"

#include <stddef.h>

#ifdef __FRAMAC__
#include "proofs/logic/rounding.h"
#endif

/* False if x is too wide to give one answer for all the numbers in it. */
/*@ requires \valid(y) && usable(x) && \separated(y, x);
    assigns FIELDS(y);
    ensures rounded: \forall real v; \result != 0 && \old(holds(x, v)) ==> answers(y, format, v);
    ensures untouched: \result == 0 ==> UNTOUCHED(y, Pre);
*/
bool rounding_settle(answer *y, format_id format, const interval *x);

/*@ requires \valid(y);
    assigns FIELDS(y);
    ensures \result != 0 ==> answers(y, format, exact(value));
*/
bool rounding_exact(answer *y, format_id format, dyadic value);

/* True only if the number in `low` is not above the reals that round to the key, and the one in
 * `high` is not below them. */
/*@ requires usable(low) && usable(high);
    assigns \nothing;
    ensures \forall real a, b; \result != 0 && holds(low, a) && holds(high, b) ==>
      spans(format, a, b, key);
*/
bool rounding_reaches(const interval *low, const interval *high, format_id format, int64_t key);

/* Zero, an infinity or NaN. */
/*@ requires \valid(y) && is_kind(kind);
    assigns FIELDS(y);
    ensures gives(y, format, kind);
*/
void rounding_special(answer *y, format_id format, value_kind kind);

/* The same, for y[0 .. length). */
/*@ requires \valid(y + (0 .. length - 1)) && is_kind(kind);
    assigns y[0 .. length - 1];
    ensures all_give(y, length, format, kind);
*/
void rounding_fill(answer *y, size_t length, format_id format, value_kind kind);
