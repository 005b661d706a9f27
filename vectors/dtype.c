#include "vectors/dtype.h"

#include "vectors/simd.h"

#include <math.h>
#include <string.h>

const dtype dtypes[FORMAT_END] = {
    [FORMAT_BF16] = {"bf16", "bfloat16", "BF16", 0x8000, 0x7f80, 0x7fc0, 2, 8, -126, 127},
    [FORMAT_F16] = {"f16", "float16", "F16", 0x8000, 0x7c00, 0x7e00, 2, 11, -14, 15},
    [FORMAT_F32] = {"f32", "float32", "F32", 0x80000000, 0x7f800000, 0x7fc00000, 4, 24, -126, 127},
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
    for (format_id candidate = 0; candidate < FORMAT_COUNT; candidate++) {
        if (strcmp(name, dtypes[candidate].name) == 0) {
            *format = candidate;
            return true;
        }
    }
    return false;
}

double dtype_decode(format_id format, uint64_t bits) {
    return dtype_is_integer(format) ? (double)dtype_integer(format, bits)
                                    : decode(&dtypes[format], bits);
}

/* Each width has a loop of its own, so that its loads are vectorized. */
VECTORIZED void dtype_decode_row(double *values, format_id format, const void *packed,
                                 size_t count) {
    const dtype type = dtypes[format];
    const unsigned quick = dtype_is_integer(format) ? 0 : type.bytes;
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

uint64_t dtype_encode(format_id format, double value) {
    const dtype *type = &dtypes[format];
    if (dtype_is_integer(format)) {
        return (uint64_t)(int64_t)value & UINT64_MAX >> (64 - 8 * type->bytes);
    }
    if (isnan(value)) {
        return type->nan;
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
    return sign | (below + significand);
}

double dtype_ulp(format_id format, double value) {
    return power_of_two(binade(&dtypes[format], value) - (dtypes[format].precision - 1));
}
