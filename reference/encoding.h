/* What a bit pattern means. Bits above the width of the format are ignored. */
#ifndef REFERENCE_ENCODING_H
#define REFERENCE_ENCODING_H

#include "reference/format.h"

#include <stdbool.h>
#include <stdint.h>

typedef enum { KIND_FINITE, KIND_MINUS_INFINITY, KIND_PLUS_INFINITY, KIND_NAN } value_kind;

/* significand * 2^exponent */
typedef struct {
    int64_t significand;
    int32_t exponent;
} dyadic;

/* The weight of the hidden bit, and the number of fraction bits below it. */
int32_t encoding_hidden_bit(format_id format);
int32_t encoding_fraction_bits(format_id format);

/* The smallest subnormal is 2 to this power. */
int32_t encoding_least_exponent(format_id format);

/* The key of +inf, which is also its pattern. */
int32_t encoding_infinity(format_id format);

uint32_t encoding_sign_bit(format_id format);

/* A pattern's magnitude bits with its sign: consecutive values have consecutive keys. */
int32_t encoding_key(format_id format, uint32_t bits);

value_kind encoding_classify(format_id format, uint32_t bits);

/* The usual pattern of a kind: +0, an infinity or the quiet NaN. */
uint32_t encoding_of_kind(format_id format, value_kind kind);

/* The value of a key that is not negative. */
dyadic encoding_magnitude(format_id format, int32_t key);

/* The value of a finite pattern. */
dyadic encoding_decode(format_id format, uint32_t bits);

#endif
