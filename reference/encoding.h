/* What a bit pattern means. Bits above the width of the format are ignored.
 *
 * A format of 8 bits is held in 16 here: the sign is bit 15, the magnitude after its largest finite
 * one is an infinity, and those beyond are NaN. vectors/dtype.h says what is stored for these. */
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

/* clang-format off */
#define BY_FORMAT(f, bf16, f16, f32, f64, e4m3, e5m2)                                              \
    ((f) == FORMAT_BF16 ? (bf16) : (f) == FORMAT_F16 ? (f16) : (f) == FORMAT_F32 ? (f32) :         \
     (f) == FORMAT_F64 ? (f64) : (f) == FORMAT_E4M3 || (f) == FORMAT_E4M3FNUZ ? (e4m3) : (e5m2))
/* clang-format on */
#define IS_FNUZ(f) ((f) == FORMAT_E4M3FNUZ || (f) == FORMAT_E5M2FNUZ)

#ifdef __FRAMAC__
#include "proofs/logic/encoding.h"
#endif

/* The weight of the hidden bit, and the number of fraction bits below it. */
/*@ assigns \nothing;
    ensures \result == hidden_bit(format);
*/
int64_t encoding_hidden_bit(format_id format);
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
int64_t encoding_infinity(format_id format);

/*@ assigns \nothing;
    ensures \result == sign_bit(format);
*/
uint64_t encoding_sign_bit(format_id format);

/* A pattern's magnitude bits with its sign: consecutive values have consecutive keys. */
/*@ assigns \nothing;
    ensures key: \result == key_of(format, bits);
    ensures range: -sign_bit(format) < \result < sign_bit(format);
*/
int64_t encoding_key(format_id format, uint64_t bits);

/*@ assigns \nothing;
    ensures \result == kind_of(format, bits);
*/
value_kind encoding_classify(format_id format, uint64_t bits);

/* The usual pattern of a kind: +0, an infinity or the quiet NaN. */
/*@ requires is_kind(kind);
    assigns \nothing;
    ensures kind: kind_of(format, \result) == kind && is_pattern(format, \result);
    ensures zero: kind == KIND_FINITE ==> key_of(format, \result) == 0;
*/
uint64_t encoding_of_kind(format_id format, value_kind kind);

/*@ requires 0 <= magnitude <= infinity(format);
    assigns \nothing;
    ensures key: key_of(format, \result) == (negative != 0 ? -magnitude : magnitude);
    ensures width: is_pattern(format, \result);
*/
uint64_t encoding_compose(format_id format, bool negative, int64_t magnitude);

/* Halfway between the values of `key` and of the next key. */
/*@ requires -infinity(format) <= key < infinity(format);
    assigns \nothing;
    ensures 2 * exact(\result) == key_value(format, key) + key_value(format, key + 1);
*/
dyadic encoding_midpoint(format_id format, int64_t key);

/* The value of a finite pattern. */
/*@ assigns \nothing;
    ensures value: exact(\result) == value_of(format, bits);
*/
dyadic encoding_decode(format_id format, uint64_t bits);

/* A pattern that is kept in halves. */
/*@ assigns \nothing;
    ensures \result == high * 0x100000000 + low;
*/
uint64_t encoding_join(uint32_t high, uint32_t low);
