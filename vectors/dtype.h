/* The storage formats as the rest of the program sees them: names, sizes and conversions.
 * The conversions are quick ones, and the tests hold them to the reference's. */
#ifndef VECTORS_DTYPE_H
#define VECTORS_DTYPE_H

#include "reference/format.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    const char *name;             /* "bf16" */
    const char *safetensors_name; /* "BF16" */
    unsigned bytes;
    int precision;    /* significand bits, the hidden one included */
    int min_exponent; /* the smallest normal value is 2^min_exponent */
    int max_exponent;
    uint32_t sign;     /* the sign bit */
    uint32_t infinity; /* +inf; one less is the largest finite value */
    uint32_t nan;      /* the usual quiet NaN */
} dtype;

extern const dtype dtypes[FORMAT_COUNT];

bool dtype_find(format_id *format, const char *name);

double dtype_decode(format_id format, uint32_t bits);
void dtype_decode_row(double *values, format_id format, const uint32_t *bits, size_t count);

/* Rounds once, to nearest even. */
uint32_t dtype_encode(format_id format, double value);

/* The spacing of the format at `value`: that of its subnormals at zero, of its top binade beyond.
 */
double dtype_ulp(format_id format, double value);

static inline bool dtype_is_nan(format_id format, uint32_t bits) {
    return (bits & ~dtypes[format].sign) > dtypes[format].infinity;
}

static inline uint32_t dtype_minus_infinity(format_id format) {
    return dtypes[format].sign | dtypes[format].infinity;
}

static inline uint32_t dtype_lowest(format_id format) {
    return dtype_minus_infinity(format) - 1;
}

/* Between one value a word and `bytes` (2, 4 or 8) a value in host order. Eight bytes hold an
 * index: it is kept as an int32_t, clamped, so that one out of range stays out of range. */
void dtype_pack(void *packed, const uint32_t *bits, size_t count, unsigned bytes);
void dtype_unpack(uint32_t *bits, const void *packed, size_t count, unsigned bytes);

#endif
