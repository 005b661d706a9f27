/* Integer-only arithmetic on stored values, so that a recipe gives the same bits everywhere. */
#pragma once

#include "vectors/dtype.h"

/* A real number in units of 2^-32. */
typedef int64_t fixed;

enum { FIXED_FRACTION_BITS = 32, LARGEST_OFFSET_BITS = 30 };
#define FIXED_ONE (INT64_C(1) << FIXED_FRACTION_BITS)

static inline double fixed_real(fixed value) {
    return (double)value / (double)FIXED_ONE;
}

/* The natural logarithm of a positive count, within 10^-4. */
fixed fixed_log(uint64_t count);

/* The least k with 2^k >= count. */
int number_bits_for(uint64_t count);

/* The finite value nearest to significand * 2^exponent, ties to even. significand < 2^63. */
uint64_t number_round(format_id format, bool negative, uint64_t significand, int exponent);
uint64_t number_from_fixed(format_id format, fixed value);

/* The finite value nearest to `bits`, a finite value of format `from`. */
uint64_t number_convert(format_id format, format_id from, uint64_t bits);

/* About bits + offset. From 2^30 up, where an offset is lost in rounding, it is left out. */
uint64_t number_offset(format_id format, format_id from, uint64_t bits, fixed offset);

/* Orders values other than NaN: neighbours differ by 1, and both zeros are 0. */
int64_t number_rank(format_id format, uint64_t bits);

/* The value `steps` neighbours up, and at most as far as the finite values go. */
uint64_t number_step(format_id format, uint64_t bits, int64_t steps);

/* A finite value is brought within `magnitude`. */
uint64_t number_within(format_id format, uint64_t bits, double magnitude);

static inline bool number_is_finite(format_id format, uint64_t bits) {
    return (bits & ~dtypes[format].sign) < dtypes[format].infinity;
}
