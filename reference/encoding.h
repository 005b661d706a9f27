/* What a bit pattern means. Bits above the width of the format are ignored. */
#pragma once

#include "reference/format.h"

#include <stdbool.h>
#include <stdint.h>

typedef enum { KIND_FINITE, KIND_MINUS_INFINITY, KIND_PLUS_INFINITY, KIND_NAN } value_kind;

/* significand * 2^exponent */
typedef struct {
    int64_t significand;
    int32_t exponent;
} dyadic;

#ifdef __FRAMAC__
#include "proofs/logic/encoding.h"
#endif

/* The weight of the hidden bit, and the number of fraction bits below it. */
/*@ assigns \nothing;
    ensures \result == hidden_bit(format);
*/
int32_t encoding_hidden_bit(format_id format);
/*@ assigns \nothing;
    ensures \result == fraction_bits(format);
*/
int32_t encoding_fraction_bits(format_id format);

/* The smallest subnormal is 2 to this power. */
/*@ assigns \nothing;
    ensures \result == 1 - bias(format) - fraction_bits(format);
*/
int32_t encoding_least_exponent(format_id format);

/* The key of +inf, which is also its pattern. */
/*@ assigns \nothing;
    ensures \result == infinity(format);
*/
int32_t encoding_infinity(format_id format);

/*@ assigns \nothing;
    ensures \result == sign_bit(format);
*/
uint32_t encoding_sign_bit(format_id format);

/* A pattern's magnitude bits with its sign: consecutive values have consecutive keys. */
/*@ assigns \nothing;
    ensures key: \result == key_of(format, bits);
    ensures range: -sign_bit(format) < \result < sign_bit(format);
*/
int32_t encoding_key(format_id format, uint32_t bits);

/*@ assigns \nothing;
    ensures \result == kind_of(format, bits);
*/
value_kind encoding_classify(format_id format, uint32_t bits);

/* The usual pattern of a kind: +0, an infinity or the quiet NaN. */
/*@ requires is_kind(kind);
    assigns \nothing;
    ensures kind: kind_of(format, \result) == kind && is_pattern(format, \result);
    ensures zero: kind == KIND_FINITE ==> key_of(format, \result) == 0;
*/
uint32_t encoding_of_kind(format_id format, value_kind kind);

/*@ requires 0 <= magnitude <= infinity(format);
    assigns \nothing;
    ensures key: key_of(format, \result) == (negative != 0 ? -magnitude : magnitude);
    ensures width: is_pattern(format, \result);
*/
uint32_t encoding_compose(format_id format, bool negative, int32_t magnitude);

/* Halfway between the values of `key` and of the next key. */
/*@ requires -infinity(format) <= key < infinity(format);
    assigns \nothing;
    ensures 2 * exact(\result) == key_value(format, key) + key_value(format, key + 1);
*/
dyadic encoding_midpoint(format_id format, int32_t key);

/* The value of a finite pattern. */
/*@ assigns \nothing;
    ensures value: exact(\result) == value_of(format, bits);
    ensures range: is_modest(\result);
*/
dyadic encoding_decode(format_id format, uint32_t bits);
