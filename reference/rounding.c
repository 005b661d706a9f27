/* Rounding guesses a pattern and then checks, by exact comparisons, that the whole interval lies
 * between the midpoints on either side of it. Only the check has to be right. */
#include "reference/rounding.h"

enum { APPROXIMATION_BITS = 62, MOST_BINADES = 2047 };
#define LEAST_FULL_SIGNIFICAND 0x2000000000000000L

bool rounding_reaches(const interval *low, const interval *high, format_id format, int64_t key) {
    const int64_t infinity = encoding_infinity(format);
    const bool takes_ties = key % 2 == 0;
    if (key < -infinity || key > infinity ||
        (key > -infinity &&
         !interval_is_above(high, encoding_midpoint(format, key - 1), takes_ties))) {
        return false;
    }
    return key == infinity || interval_is_below(low, encoding_midpoint(format, key), takes_ties);
}

/*@ requires usable(x);
    assigns \nothing;
    ensures \forall real v; \result != 0 && holds(x, v) ==> rounds_to(format, v, key);
*/
static bool rounds_to_key(const interval *x, format_id format, int64_t key) {
    return rounding_reaches(x, x, format, key);
}

/* The magnitude bits of the lower end, rounded towards zero; at most the largest finite ones. */
/*@ requires usable(x);
    assigns \nothing;
    ensures 0 <= \result < infinity(format);
*/
static int64_t guess_magnitude(const interval *x, format_id format) {
    const int32_t least = encoding_least_exponent(format);
    const int32_t unbounded = interval_estimate_exponent(x) - encoding_fraction_bits(format) - 1;
    const int32_t exponent = unbounded < least ? least : unbounded;
    const int64_t multiple = interval_estimate_multiple(x, exponent);
    const uint64_t binades = exponent - least < MOST_BINADES ? exponent - least : MOST_BINADES;
    const uint64_t magnitude = binades * (uint64_t)encoding_hidden_bit(format) +
                               (uint64_t)(multiple < 0 ? -multiple : multiple);
    const int64_t largest = encoding_infinity(format) - 1;
    return magnitude > (uint64_t)largest ? largest : (int64_t)magnitude;
}

/*@ requires \valid(y) && usable(x);
    assigns y->bits;
    ensures rounded: \forall real v; \result != 0 && holds(x, v) ==>
      is_pattern(format, y->bits) && rounds_to(format, v, key_of(format, y->bits));
    ensures untouched: \result == 0 ==> UNTOUCHED(y, Pre);
*/
static bool settle_bits(answer *y, format_id format, const interval *x, bool negative) {
    int64_t magnitude = guess_magnitude(x, format);
    if (!rounds_to_key(x, format, negative ? -magnitude : magnitude)) {
        magnitude++;
        if (!rounds_to_key(x, format, negative ? -magnitude : magnitude)) {
            return false;
        }
    }
    y->bits = encoding_compose(format, negative, magnitude);
    return true;
}

/* Whether x lies within two units of `guess`, and two units are little. */
/*@ requires usable(x) && -0x4000000000000000 <= guess.significand <= 0x4000000000000000;
    assigns \nothing;
    ensures \forall real v; \result != 0 && holds(x, v) ==>
      approximates(guess.significand, guess.exponent, format, v);
*/
static bool is_close(const interval *x, format_id format, dyadic guess) {
    const bool is_short =
        -LEAST_FULL_SIGNIFICAND < guess.significand && guess.significand < LEAST_FULL_SIGNIFICAND;
    if (is_short && guess.exponent > ABSOLUTE_EXPONENT(format)) {
        return false;
    }
    return interval_is_above(x, (dyadic){guess.significand - 2, guess.exponent}, true) &&
           interval_is_below(x, (dyadic){guess.significand + 2, guess.exponent}, true);
}

/* The relative approximation if x is narrow enough for it, and otherwise the absolute one. */
/*@ requires usable(x);
    assigns \nothing;
    ensures -0x4000000000000000 <= \result.significand <= 0x4000000000000000;
*/
static dyadic guess_approximation(const interval *x, format_id format) {
    const int32_t exponent = interval_estimate_exponent(x) - APPROXIMATION_BITS;
    const dyadic relative = {interval_estimate_multiple(x, exponent), exponent};
    if (is_close(x, format, relative)) {
        return relative;
    }
    return (dyadic){interval_estimate_multiple(x, ABSOLUTE_EXPONENT(format)),
                    ABSOLUTE_EXPONENT(format)};
}

bool rounding_settle(answer *y, format_id format, const interval *x) {
    const dyadic longer = guess_approximation(x, format);
    if (!is_close(x, format, longer)) {
        return false;
    }
    if (!settle_bits(y, format, x, interval_is_below(x, (dyadic){0, 0}, false))) {
        return false;
    }
    y->is_real = true;
    y->negative = longer.significand < 0;
    y->significand = (uint64_t)(longer.significand < 0 ? -longer.significand : longer.significand);
    y->exponent = longer.exponent;
    return true;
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
    y->exponent = ABSOLUTE_EXPONENT(format);
}

void rounding_fill(answer *y, size_t length, format_id format, value_kind kind) {
    /*@ loop invariant 0 <= i <= length;
        loop invariant all_give(y, i, format, kind);
        loop assigns i, y[0 .. length - 1];
        loop variant length - i;
    */
    for (size_t i = 0; i < length; i++) {
        rounding_special(y + i, format, kind);
    }
}
