#include "reference/encoding.h"

_Static_assert(FORMAT_E5M2FNUZ == 7 && FORMAT_COUNT == 8,
               "a new format needs its own case in each function here, and in BY_FORMAT");

int64_t encoding_hidden_bit(format_id format) {
    return BY_FORMAT(format, 0x80, 0x400, 0x800000, 0x10000000000000, 8, 4);
}

int32_t encoding_fraction_bits(format_id format) {
    return BY_FORMAT(format, 7, 10, 23, 52, 3, 2);
}

int32_t encoding_least_exponent(format_id format) {
    const int32_t bias = BY_FORMAT(format, 127, 15, 127, 1023, 7, 15) + IS_FNUZ(format);
    return 1 - bias - encoding_fraction_bits(format);
}

int64_t encoding_infinity(format_id format) {
    return IS_FNUZ(format)
               ? 0x80
               : BY_FORMAT(format, 0x7f80, 0x7c00, 0x7f800000, 0x7ff0000000000000, 0x7f, 0x7c);
}

uint64_t encoding_sign_bit(format_id format) {
    return format == FORMAT_F64   ? 0x8000000000000000U
           : format == FORMAT_F32 ? 0x80000000U
                                  : 0x8000U;
}

int64_t encoding_key(format_id format, uint64_t bits) {
    const uint64_t sign_bit = encoding_sign_bit(format);
    const int64_t magnitude = (int64_t)(bits % sign_bit);
    return bits / sign_bit % 2 == 1 ? -magnitude : magnitude;
}

value_kind encoding_classify(format_id format, uint64_t bits) {
    const int64_t key = encoding_key(format, bits);
    const int64_t infinity = encoding_infinity(format);
    if (key < -infinity || key > infinity) {
        return KIND_NAN;
    }
    if (key == -infinity) {
        return KIND_MINUS_INFINITY;
    }
    return key == infinity ? KIND_PLUS_INFINITY : KIND_FINITE;
}

uint64_t encoding_of_kind(format_id format, value_kind kind) {
    const uint64_t infinity = (uint64_t)encoding_infinity(format);
    if (kind == KIND_NAN) {
        return infinity + (uint64_t)encoding_hidden_bit(format) / 2;
    }
    if (kind == KIND_MINUS_INFINITY) {
        return encoding_sign_bit(format) + infinity;
    }
    return kind == KIND_PLUS_INFINITY ? infinity : 0;
}

uint64_t encoding_compose(format_id format, bool negative, int64_t magnitude) {
    return (negative ? encoding_sign_bit(format) : 0) + (uint64_t)magnitude;
}

/*@ requires 0 <= key < sign_bit(format);
    assigns \nothing;
    ensures significand: \result.significand == significand_of(format, key);
    ensures exponent: \result.exponent == exponent_of(format, key);
    ensures range: 0 <= \result.significand < 0x20000000000000 && -2000 <= \result.exponent;
*/
static dyadic magnitude_value(format_id format, int64_t key) {
    const int64_t hidden_bit = encoding_hidden_bit(format);
    const int32_t least = encoding_least_exponent(format);
    if (key < hidden_bit) {
        return (dyadic){key, least};
    }
    return (dyadic){hidden_bit + key % hidden_bit, least + (int32_t)(key / hidden_bit - 1)};
}

dyadic encoding_midpoint(format_id format, int64_t key) {
    const int64_t inner_key = key >= 0 ? key : -key - 1;
    const dyadic inner = magnitude_value(format, inner_key);
    const int64_t odd = 2 * inner.significand + 1;
    /*@ assert next: magnitude_of(format, inner_key + 1) ==
          scaled(inner.significand + 1, inner.exponent); */
    /*@ assert halfway: 2 * scaled(odd, inner.exponent - 1) ==
          magnitude_of(format, inner_key) + magnitude_of(format, inner_key + 1); */
    return (dyadic){key >= 0 ? odd : -odd, inner.exponent - 1};
}

dyadic encoding_decode(format_id format, uint64_t bits) {
    const int64_t key = encoding_key(format, bits);
    if (key >= 0) {
        return magnitude_value(format, key);
    }
    const dyadic magnitude = magnitude_value(format, -key);
    return (dyadic){-magnitude.significand, magnitude.exponent};
}

uint64_t encoding_join(uint32_t high, uint32_t low) {
    return (uint64_t)high * 0x100000000U + low;
}
