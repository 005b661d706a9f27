#include "vectors/dtype.h"

#include "reference/encoding.h"
#include "vectors/simd.h"

#include <math.h>
#include <string.h>

const dtype dtypes[FORMAT_END] = {
    [FORMAT_BF16] = {"bf16", "bfloat16", "BF16", 0x8000, 0x7f80, 0x7fc0, 2, 8, -126, 127},
    [FORMAT_F16] = {"f16", "float16", "F16", 0x8000, 0x7c00, 0x7e00, 2, 11, -14, 15},
    [FORMAT_F32] = {"f32", "float32", "F32", 0x80000000, 0x7f800000, 0x7fc00000, 4, 24, -126, 127},
    [FORMAT_F64] = {"f64", "float64", "F64", 0x8000000000000000, 0x7ff0000000000000,
                    0x7ff8000000000000, 8, 53, -1022, 1023},
    [FORMAT_E4M3] = {"e4m3", "float8_e4m3fn", "F8_E4M3", 0x8000, 0x7f, 0x83, 1, 4, -6, 8},
    [FORMAT_E5M2] = {"e5m2", "float8_e5m2", "F8_E5M2", 0x8000, 0x7c, 0x7e, 1, 3, -14, 15},
    [FORMAT_E4M3FNUZ] = {"e4m3fnuz", "float8_e4m3fnuz", "F8_E4M3FNUZ", 0x8000, 0x80, 0x84, 1, 4, -7,
                         7},
    [FORMAT_E5M2FNUZ] = {"e5m2fnuz", "float8_e5m2fnuz", "F8_E5M2FNUZ", 0x8000, 0x80, 0x82, 1, 3,
                         -15, 15},
    [FORMAT_BOOL] = {"bool", "bool", "BOOL", .bytes = 1},
    [FORMAT_I32] = {"i32", "int32", "I32", .sign = 0x80000000, .bytes = 4},
    [FORMAT_I64] = {"i64", "int64", "I64", .sign = 0x8000000000000000, .bytes = 8},
};

enum { DOUBLE_FRACTION_BITS = 52, DOUBLE_BIAS = 1023 };

static double power_of_two(int exponent) {
    return double_of_bits((uint64_t)(exponent + DOUBLE_BIAS) << DOUBLE_FRACTION_BITS);
}

/* The exponent of the format's binade that holds `value`. */
static int binade(const dtype *type, double value) {
    const uint64_t bits = bits_of_double(value);
    const int exponent = (int)((bits >> DOUBLE_FRACTION_BITS) & 0x7ff) - DOUBLE_BIAS;
    if (exponent < type->min_exponent) {
        return type->min_exponent;
    }
    return exponent > type->max_exponent ? type->max_exponent : exponent;
}

/* It has no branches, so that rows are decoded in vectors, and no subnormal operand, so that it is
 * right even if a kernel's library has set the CPU to flush them. */
static inline double decode(const dtype *type, uint64_t bits) {
    const int fraction_bits = type->precision - 1;
    const uint64_t magnitude = bits & (type->sign - 1);
    const uint64_t rebias = (uint64_t)(DOUBLE_BIAS - type->max_exponent) << DOUBLE_FRACTION_BITS;
    const double as_normal =
        double_of_bits((magnitude << (DOUBLE_FRACTION_BITS - fraction_bits)) + rebias);
    /* Read as a normal value, a subnormal has a hidden bit too many and half its scale. */
    const double least_normal = power_of_two(type->min_exponent);
    const double beyond = power_of_two(type->max_exponent + 1);
    const double finite = as_normal < least_normal ? 2 * as_normal - least_normal : as_normal;
    const double special = as_normal == beyond ? INFINITY : NAN;
    const double sign = double_of_bits(bits << (63 - __builtin_ctzll(type->sign)));
    return copysign(as_normal < beyond ? finite : special, sign);
}

bool dtype_find(format_id *format, const char *name) {
    for (format_id candidate = 0; candidate < DTYPE_COUNT; candidate++) {
        if (strcmp(name, dtypes[candidate].name) == 0) {
            *format = candidate;
            return true;
        }
    }
    return false;
}

enum { BYTE_SIGN = 0x80, BYTE_MAGNITUDE = 0x7f };

static bool is_fp8(format_id format) {
    return format >= DTYPE_COUNT && format < FORMAT_COUNT;
}

static uint64_t stored_nan(format_id format) {
    return IS_FNUZ(format) ? BYTE_SIGN : BYTE_MAGNITUDE;
}

uint64_t dtype_widen(format_id format, uint64_t bits) {
    if (!is_fp8(format)) {
        return bits;
    }
    const uint64_t magnitude = bits & BYTE_MAGNITUDE;
    return (IS_FNUZ(format) ? bits : magnitude) == stored_nan(format)
               ? dtypes[format].nan
               : (bits & BYTE_SIGN ? dtypes[format].sign : 0) | magnitude;
}

uint64_t dtype_narrow(format_id format, uint64_t pattern) {
    if (!is_fp8(format)) {
        return pattern;
    }
    const uint64_t magnitude = pattern & ~dtypes[format].sign;
    if (magnitude >= dtypes[format].infinity && format != FORMAT_E5M2) {
        return stored_nan(format);
    }
    const bool has_sign = magnitude != pattern && (magnitude > 0 || !IS_FNUZ(format));
    return (has_sign ? BYTE_SIGN : 0) | magnitude;
}

double dtype_value(format_id format, uint64_t pattern) {
    const dtype *type = &dtypes[format];
    if (!is_fp8(format)) {
        return format == FORMAT_F64 ? double_of_bits(pattern) : decode(type, pattern);
    }
    const uint64_t magnitude = pattern & ~type->sign;
    const dyadic exact = encoding_decode(format, magnitude);
    const double special = magnitude == type->infinity ? INFINITY : NAN;
    const double size = magnitude < type->infinity
                            ? (double)exact.significand * power_of_two(exact.exponent)
                            : special;
    return magnitude == pattern ? size : -size;
}

double dtype_decode(format_id format, uint64_t bits) {
    return dtype_is_integer(format) ? (double)dtype_integer(format, bits)
                                    : dtype_value(format, dtype_widen(format, bits));
}

/* Each width has a loop of its own, so that its loads are vectorized. */
VECTORIZED void dtype_decode_row(double *values, format_id format, const void *packed,
                                 size_t count) {
    const dtype type = dtypes[format];
    const unsigned quick = dtype_is_integer(format) ? 0 : type.bytes;
    if (format == FORMAT_F64 && count > 0) {
        memcpy(values, packed, count * sizeof *values);
        return;
    }
    for (size_t i = 0; quick == 2 && i < count; i++) {
        uint16_t bits;
        memcpy(&bits, (const char *)packed + i * sizeof bits, sizeof bits);
        values[i] = decode(&type, bits);
    }
    /* The processor's own conversion is quicker still, unless it has been set to flush. */
    static volatile const float least = 0x1p-149F;
    if (format == FORMAT_F32 && bits_of_double(least) != 0) {
        for (size_t i = 0; i < count; i++) {
            float value;
            memcpy(&value, (const char *)packed + i * sizeof value, sizeof value);
            values[i] = value;
        }
        return;
    }
    for (size_t i = 0; quick == 4 && i < count; i++) {
        uint32_t bits;
        memcpy(&bits, (const char *)packed + i * sizeof bits, sizeof bits);
        values[i] = decode(&type, bits);
    }
    for (size_t i = 0; quick != 2 && quick != 4 && i < count; i++) {
        values[i] = dtype_decode(format, dtype_load(packed, i, type.bytes));
    }
}

static uint64_t pattern_of(format_id format, double value) {
    const dtype *type = &dtypes[format];
    if (isnan(value)) {
        return type->nan;
    }
    if (format == FORMAT_F64) {
        return bits_of_double(value);
    }
    const uint64_t sign = signbit(value) ? type->sign : 0;
    if (fabs(value) >= power_of_two(type->max_exponent + 1)) {
        return sign | type->infinity;
    }
    const int exponent = binade(type, value);
    /* The scaling is exact, and adding 2^52 leaves no room for a fraction. A significand that
     * rounds up to the next binade carries into the exponent, and at the top into infinity. */
    const double units = fabs(value) * power_of_two(type->precision - 1 - exponent);
    const uint64_t significand = (uint64_t)((units + 0x1p52) - 0x1p52);
    const uint64_t below = (uint64_t)(exponent - type->min_exponent) << (type->precision - 1);
    return sign | (below + significand < type->infinity ? below + significand : type->infinity);
}

uint64_t dtype_encode(format_id format, double value) {
    return dtype_is_integer(format)
               ? (uint64_t)(int64_t)value & UINT64_MAX >> (64 - 8 * dtypes[format].bytes)
               : dtype_narrow(format, pattern_of(format, value));
}

double dtype_round(format_id format, double value) {
    return dtype_value(format, pattern_of(format, value));
}

double dtype_largest(format_id format) {
    return dtype_value(format, dtypes[format].infinity - 1);
}

double dtype_ulp(format_id format, double value) {
    return power_of_two(binade(&dtypes[format], value)) *
           power_of_two(1 - dtypes[format].precision);
}
