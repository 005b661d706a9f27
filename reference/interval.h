/* Intervals that hold a real number, with ends rounded outwards by MPFR. */
#pragma once

#include "reference/base.h"
#include "reference/encoding.h"

#include <mpfr.h>

/* Each attempt doubles the precision. The first leaves 62 good bits in a sum of 2^32 terms; the
 * last holds the longest exact sum that 256 parts of merge_attention can make. */
enum { PRECISION_FIRST = 120, PRECISION_CAP = 120 * 1024 };

/* A strict end is known to differ from the number, even if by less than MPFR can represent. */
typedef struct {
    mpfr_t value;
    bool strict;
} interval_end;

/* An end that is not finite says nothing. */
typedef struct {
    interval_end lower;
    interval_end upper;
} interval;

#ifdef __FRAMAC__
#include "proofs/logic/interval.h"
#endif

/* Makes an interval that holds `start`. */
/*@ requires \valid(x) && is_precision(precision);
    assigns WHOLE(x);
    ensures usable: usable(x);
    ensures start: holds(x, exact(start));
*/
void interval_init(interval *x, int32_t precision, dyadic start);
/*@ requires usable(x);
    assigns WHOLE(x);
*/
void interval_clear(interval *x);

/* Arithmetic replaces x. A factor or a divisor is positive. */
/*@ requires usable(x) && usable(y) && \separated(x, y);
    assigns ENDS(x);
    ensures \forall real a, b; \old(holds(x, a) && holds(y, b)) ==> holds(x, a + b);
*/
void interval_add(interval *x, const interval *y);
/*@ requires usable(x) && usable(y) && \separated(x, y);
    assigns ENDS(x);
    ensures \forall real a, b; \old(holds(x, a) && holds(y, b)) ==> holds(x, a - b);
*/
void interval_subtract(interval *x, const interval *y);
/*@ requires usable(x);
    assigns ENDS(x);
    ensures \forall real a; \old(holds(x, a)) ==>
      holds(x, upwards != 0 ? a + exact(step) : a - exact(step));
*/
void interval_move(interval *x, dyadic step, bool upwards);
/*@ requires usable(x) && usable(factor) && \separated(x, factor);
    assigns ENDS(x);
    ensures \forall real a, b; \old(holds(x, a) && holds(factor, b)) && b > 0 ==>
      holds(x, times(a, b));
*/
void interval_multiply(interval *x, const interval *factor);

/*@ requires usable(x);
    assigns ENDS(x);
    ensures \forall real a; \old(holds(x, a)) && exact(factor) > 0 ==>
      holds(x, times(a, exact(factor)));
*/
void interval_scale(interval *x, dyadic factor);
/*@ requires usable(x) && usable(divisor) && \separated(x, divisor);
    assigns ENDS(x);
    ensures \forall real a, b; \old(holds(x, a) && holds(divisor, b)) && b > 0 ==>
      holds(x, over(a, b));
*/
void interval_divide(interval *x, const interval *divisor);
/*@ requires usable(x);
    assigns ENDS(x);
    ensures \forall real a; \old(holds(x, a)) ==> holds(x, power(base, a));
*/
void interval_power(interval *x, log_base base);
/*@ requires usable(x);
    assigns ENDS(x);
    ensures \forall real a; \old(holds(x, a)) && a > 0 ==> holds(x, logarithm(base, a));
*/
void interval_logarithm(interval *x, log_base base);

/* The greater of the two. It spoils y. */
/*@ requires usable(x) && usable(y) && \separated(x, y);
    assigns ENDS(x), ENDS(y);
    ensures \forall real a, b; \old(holds(x, a) && holds(y, b)) ==> holds(x, greater(a, b));
*/
void interval_raise(interval *x, interval *y);

/* Makes it say nothing, so that the next precision is tried. */
/*@ requires usable(x);
    assigns ENDS(x);
    ensures \forall real a; holds(x, a);
*/
void interval_forget(interval *x);

/* True only if the number is certainly above, or below, `limit`. */
/*@ requires usable(x);
    assigns \nothing;
    ensures \forall real a; \result != 0 && holds(x, a) ==>
      a > exact(limit) || (or_equal != 0 && a == exact(limit));
*/
bool interval_is_above(const interval *x, dyadic limit, bool or_equal);
/*@ requires usable(x);
    assigns \nothing;
    ensures \forall real a; \result != 0 && holds(x, a) ==>
      a < exact(limit) || (or_equal != 0 && a == exact(limit));
*/
bool interval_is_below(const interval *x, dyadic limit, bool or_equal);

/* Estimates from the lower end: its number of integer bits, clamped to 4096 either way, and its
 * whole multiples of 2^exponent, clamped to 2^62. No proof relies on them. */
/*@ requires usable(x);
    assigns \nothing;
    ensures -4096 <= \result <= 4096;
*/
int32_t interval_estimate_exponent(const interval *x);
/*@ requires usable(x);
    assigns \nothing;
    ensures -0x4000000000000000 <= \result <= 0x4000000000000000;
*/
int64_t interval_estimate_multiple(const interval *x, int32_t exponent);

/* The short number nearest to it, which is the midpoint or the zero that it may be a hair from. */
/*@ requires usable(x);
    assigns \nothing;
*/
dyadic interval_centre(const interval *x);

/* True only if it certainly is. */
/*@ assigns \nothing;
    ensures \result != 0 ==>
      exact(left) < exact(right) || (or_equal != 0 && exact(left) == exact(right));
*/
bool dyadic_is_below(dyadic left, dyadic right, bool or_equal);
