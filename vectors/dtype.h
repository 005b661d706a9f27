/* The formats as the rest of the program sees them: names, sizes and conversions.
 * The conversions are quick ones, and the tests hold them to the reference's. */
#pragma once

#include "reference/format.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    const char *name;             /* "bf16" */
    const char *long_name;        /* "bfloat16", as array libraries print it */
    const char *safetensors_name; /* "BF16" */
    /* These three are patterns of the reference: see dtype_widen(). */
    uint64_t sign;     /* the sign bit; 0 if there is none */
    uint64_t infinity; /* +inf; one less is the largest finite value */
    uint64_t nan;      /* the usual quiet NaN */
    unsigned bytes;
    int precision;    /* significand bits, the hidden one included */
    int min_exponent; /* the smallest normal value is 2^min_exponent */
    int max_exponent;
} dtype;

extern const dtype dtypes[FORMAT_END];

/* Finds a format that a kernel's inputs can have. */
bool dtype_find(format_id *format, const char *name);

static inline bool dtype_is_integer(format_id format) {
    return format >= FORMAT_COUNT;
}

/* The value of an integer format's bits. */
static inline int64_t dtype_integer(format_id format, uint64_t bits) {
    const uint64_t sign = dtypes[format].sign;
    return (int64_t)((bits & (sign - 1)) - (bits & sign));
}

/* From stored bits to the reference's pattern, and back. They differ for the formats of 8 bits
 * alone. Where one has no infinity, NaN is stored for it, and where it has no -0, +0 is. */
uint64_t dtype_widen(format_id format, uint64_t bits);
uint64_t dtype_narrow(format_id format, uint64_t pattern);

double dtype_value(format_id format, uint64_t pattern);
double dtype_decode(format_id format, uint64_t bits);

/* Rounds once, to nearest even. A value for an integer format must be one that it holds. */
uint64_t dtype_encode(format_id format, double value);

/* The same as a value. An overflow gives an infinity, whether or not the format has one. */
double dtype_round(format_id format, double value);
double dtype_largest(format_id format);

/* Significant digits that tell any two of its values apart. */
static inline int dtype_digits(format_id format) {
    return format == FORMAT_F64 ? 17 : 9;
}

/* The spacing of the format at `value`: that of its subnormals at 0, of its top binade beyond. */
double dtype_ulp(format_id format, double value);

static inline bool dtype_is_nan(format_id format, uint64_t bits) {
    const uint64_t pattern = dtypes[format].bytes == 1 ? dtype_widen(format, bits) : bits;
    return !dtype_is_integer(format) && (pattern & ~dtypes[format].sign) > dtypes[format].infinity;
}

/* Payloads are not judged, so two NaNs are the same result. */
static inline bool dtype_same(format_id format, uint64_t left, uint64_t right) {
    return left == right || (dtype_is_nan(format, left) && dtype_is_nan(format, right));
}

static inline uint64_t dtype_minus_infinity(format_id format) {
    return dtypes[format].sign | dtypes[format].infinity;
}

static inline uint64_t dtype_lowest(format_id format) {
    return dtype_minus_infinity(format) - 1;
}

/* Decodes values that lie side by side, each in its format's own width. */
void dtype_decode_row(double *values, format_id format, const void *packed, size_t count);

/* Copies one value. A copy of a constant width is one instruction. */
static inline void dtype_copy(void *to, const void *from, unsigned bytes) {
    if (bytes == 2) {
        __builtin_memcpy(to, from, 2);
    } else if (bytes == 4) {
        __builtin_memcpy(to, from, 4);
    } else if (bytes == 8) {
        __builtin_memcpy(to, from, 8);
    } else {
        __builtin_memcpy(to, from, 1);
    }
}

/* The bits of element `i` among such values. They need no alignment. */
static inline uint64_t dtype_load(const void *packed, size_t i, unsigned bytes) {
    uint64_t bits = 0;
    dtype_copy(&bits, (const char *)packed + i * bytes, bytes);
    return bits;
}

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "a value's low bytes come first");
