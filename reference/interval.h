/* Intervals that hold a real number, with ends rounded outwards by MPFR. */
#ifndef REFERENCE_INTERVAL_H
#define REFERENCE_INTERVAL_H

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

/* Makes an interval that holds `start`. */
void interval_init(interval *x, int32_t precision, dyadic start);
void interval_clear(interval *x);

/* Arithmetic replaces x. A factor or a divisor is positive. */
void interval_add(interval *x, const interval *y);
void interval_subtract(interval *x, const interval *y);
void interval_multiply(interval *x, const interval *factor);
void interval_divide(interval *x, const interval *divisor);
void interval_power(interval *x, log_base base);
void interval_logarithm(interval *x, log_base base);

/* True only if the number is certainly above, or below, `limit`. */
bool interval_is_above(const interval *x, dyadic limit, bool or_equal);
bool interval_is_below(const interval *x, dyadic limit, bool or_equal);

/* Estimates from the lower end: its number of integer bits, clamped to 4096 either way, and its
 * whole multiples of 2^exponent, clamped to 2^62. No proof relies on them. */
int32_t interval_estimate_exponent(const interval *x);
int64_t interval_estimate_multiple(const interval *x, int32_t exponent);

bool dyadic_is_less(dyadic left, dyadic right);

#endif
