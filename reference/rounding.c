/* Rounding guesses a pattern and then checks, by exact comparisons, that the whole interval lies
 * between the midpoints on either side of it. Only the check has to be right. */
#include "reference/rounding.h"

enum { APPROXIMATION_BITS = 62, ABSOLUTE_EXPONENT = -201 };
#define LEAST_FULL_SIGNIFICAND 0x2000000000000000L

/* Halfway between the values of `key` and of the next key. */
static dyadic midpoint_above(format_id format, int32_t key) {
    const dyadic inner = encoding_magnitude(format, key >= 0 ? key : -key - 1);
    const int64_t odd = 2 * inner.significand + 1;
    return (dyadic){key >= 0 ? odd : -odd, inner.exponent - 1};
}

static bool rounds_to_key(const interval *x, format_id format, int32_t key) {
    const int32_t infinity = encoding_infinity(format);
    const bool takes_ties = key % 2 == 0;
    if (key > -infinity && !interval_is_above(x, midpoint_above(format, key - 1), takes_ties)) {
        return false;
    }
    return key == infinity || interval_is_below(x, midpoint_above(format, key), takes_ties);
}

/* The magnitude bits of the lower end, rounded towards zero; at most the largest finite ones. */
static int32_t guess_magnitude(const interval *x, format_id format) {
    const int32_t least = encoding_least_exponent(format);
    const int32_t unbounded = interval_estimate_exponent(x) - encoding_fraction_bits(format) - 1;
    const int32_t exponent = unbounded < least ? least : unbounded;
    const int64_t multiple = interval_estimate_multiple(x, exponent);
    const int64_t magnitude = (int64_t)(exponent - least) * encoding_hidden_bit(format) +
                              (multiple < 0 ? -multiple : multiple);
    const int32_t largest = encoding_infinity(format) - 1;
    return magnitude > largest ? largest : (int32_t)magnitude;
}

static bool settle_bits(answer *y, format_id format, const interval *x, bool negative) {
    int32_t magnitude = guess_magnitude(x, format);
    if (!rounds_to_key(x, format, negative ? -magnitude : magnitude)) {
        magnitude++;
        if (!rounds_to_key(x, format, negative ? -magnitude : magnitude)) {
            return false;
        }
    }
    y->bits = (negative ? encoding_sign_bit(format) : 0) + (uint32_t)magnitude;
    return true;
}

/* Succeeds if x lies within two units of a multiple of 2^exponent, and two units are little. */
static bool settle_approximation(answer *y, const interval *x, int32_t exponent) {
    const int64_t multiple = interval_estimate_multiple(x, exponent);
    const int64_t magnitude = multiple < 0 ? -multiple : multiple;
    if ((magnitude < LEAST_FULL_SIGNIFICAND && exponent > ABSOLUTE_EXPONENT) ||
        !interval_is_above(x, (dyadic){multiple - 2, exponent}, true) ||
        !interval_is_below(x, (dyadic){multiple + 2, exponent}, true)) {
        return false;
    }
    y->is_real = true;
    y->negative = multiple < 0;
    y->significand = (uint64_t)magnitude;
    y->exponent = exponent;
    return true;
}

bool rounding_settle(answer *y, format_id format, const interval *x) {
    const int32_t exponent = interval_estimate_exponent(x) - APPROXIMATION_BITS;
    if (!settle_approximation(y, x, exponent) && !settle_approximation(y, x, ABSOLUTE_EXPONENT)) {
        return false;
    }
    return settle_bits(y, format, x, interval_is_below(x, (dyadic){0, 0}, false));
}

bool rounding_exact(answer *y, format_id format, dyadic value) {
    interval x;
    interval_init(&x, PRECISION_FIRST, value);
    const bool settled = rounding_settle(y, format, &x);
    interval_clear(&x);
    return settled;
}

void rounding_special(answer *y, format_id format, value_kind kind) {
    y->bits = encoding_of_kind(format, kind);
    y->is_real = kind == KIND_FINITE;
    y->negative = kind == KIND_MINUS_INFINITY;
    y->significand = 0;
    y->exponent = ABSOLUTE_EXPONENT;
}

void rounding_fill(answer *y, size_t length, format_id format, value_kind kind) {
    for (size_t i = 0; i < length; i++) {
        rounding_special(y + i, format, kind);
    }
}
