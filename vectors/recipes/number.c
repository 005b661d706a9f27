#include "vectors/recipes/number.h"

#include <inttypes.h>

enum { LOG_BITS = 16 };

static int top_bit(uint64_t value) {
    return 63 - __builtin_clzll(value);
}

/* Squaring a significand doubles its logarithm, which brings out one bit at a time. */
fixed fixed_log(uint64_t count) {
    const fixed log_of_two = 0xb17217f8;
    fixed binary = top_bit(count);
    uint64_t significand = (count << (63 - top_bit(count))) >> 32; /* 1 is 2^31 */
    for (int bit = 0; bit < LOG_BITS; bit++) {
        significand = (significand * significand) >> 31;
        const unsigned carry = (unsigned)(significand >> 32);
        significand >>= carry;
        binary = 2 * binary + carry;
    }
    return (binary * log_of_two) >> LOG_BITS;
}

int number_bits_for(uint64_t count) {
    return count <= 1 ? 0 : top_bit(count - 1) + 1;
}

uint64_t number_round(format_id format, bool negative, uint64_t significand, int exponent) {
    const dtype *type = &dtypes[format];
    const uint64_t sign = negative * type->sign; /* no branch: signs are random */
    if (significand == 0) {
        return sign;
    }
    const int top = top_bit(significand) + exponent;
    const int binade = top < type->min_exponent ? type->min_exponent : top;
    const int dropped = binade - (type->precision - 1) - exponent;
    uint64_t units = 0;
    if (dropped <= 0) {
        units = significand << -dropped;
    } else if (dropped < 64) {
        const uint64_t almost_half = (UINT64_C(1) << (dropped - 1)) - 1;
        units = (significand + almost_half + ((significand >> dropped) & 1)) >> dropped;
    }
    units += (uint64_t)(binade - type->min_exponent) << (type->precision - 1);
    return sign | (units < type->infinity ? units : type->infinity - 1);
}

uint64_t number_from_fixed(format_id format, fixed value) {
    return number_round(format, value < 0, imaxabs(value), -FIXED_FRACTION_BITS);
}

/* The magnitude of a finite value is the result times 2^*exponent. */
static uint64_t split(int *exponent, format_id format, uint64_t bits) {
    const dtype *type = &dtypes[format];
    const int fraction_bits = type->precision - 1;
    const uint64_t magnitude = bits & ~type->sign;
    const uint64_t field = magnitude >> fraction_bits;
    const uint64_t binades_up = field == 0 ? 0 : field - 1;
    *exponent = type->min_exponent + (int)binades_up - fraction_bits;
    return magnitude - (binades_up << fraction_bits);
}

uint64_t number_convert(format_id format, format_id from, uint64_t bits) {
    int exponent;
    const uint64_t significand = split(&exponent, from, bits);
    return number_round(format, (bits & dtypes[from].sign) != 0, significand, exponent);
}

uint64_t number_offset(format_id format, format_id from, uint64_t bits, fixed offset) {
    int exponent;
    const uint64_t significand = split(&exponent, from, bits);
    if (exponent + dtypes[from].precision > LARGEST_OFFSET_BITS) {
        return number_convert(format, from, bits);
    }
    const int shift = exponent + FIXED_FRACTION_BITS;
    const fixed magnitude =
        (fixed)(shift >= 0 ? significand << shift : significand >> (shift < -63 ? 63 : -shift));
    return number_from_fixed(format, offset + (bits & dtypes[from].sign ? -magnitude : magnitude));
}

int64_t number_rank(format_id format, uint64_t bits) {
    const int64_t magnitude = (int64_t)(bits & ~dtypes[format].sign);
    return bits & dtypes[format].sign ? -magnitude : magnitude;
}

uint64_t number_step(format_id format, uint64_t bits, int64_t steps) {
    const dtype *type = &dtypes[format];
    const int64_t rank = number_rank(format, bits) + steps;
    const int64_t magnitude = rank < 0 ? -rank : rank;
    return (rank < 0 ? type->sign : 0) |
           ((uint64_t)magnitude < type->infinity ? (uint64_t)magnitude : type->infinity - 1);
}

uint64_t number_within(format_id format, uint64_t bits, double magnitude) {
    uint64_t most = dtype_encode(format, magnitude);
    most -= dtype_decode(format, most) > magnitude;
    const uint64_t sign = bits & dtypes[format].sign;
    return number_is_finite(format, bits) && bits - sign > most ? sign | most : bits;
}
