/* What the reference returns for one result. */
#pragma once

#include "reference/encoding.h"

#include <stdbool.h>
#include <stdint.h>

/* `bits` is the correctly rounded result. Where the true result is a real number, also one that
 * overflows the format, it is (-1)^negative * significand * 2^exponent within a relative 2^-60;
 * a magnitude below 2^-4096 may be given as significand 0. A logarithm or a cancelling sum below
 * 2^-139 may be within an absolute 2^-200 instead; in f64, one below 2^-1064 within 2^-1125.
 * The sign of a zero in `bits` means nothing. */
typedef struct {
    uint64_t bits;
    uint64_t significand;
    int32_t exponent;
    bool negative;
    bool is_real; /* false if the true result is NaN or an infinity */
} answer;

#define ABSOLUTE_EXPONENT(format) ((format) == FORMAT_F64 ? -1126 : -201)

/* A result is multiplied by a positive scale before it is rounded to the format. */
typedef struct {
    format_id format;
    dyadic scale;
} scaled_format;
