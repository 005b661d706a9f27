#include "vectors/dtype.h"

#include "vectors/simd.h"

#include <math.h>
#include <string.h>

const dtype dtypes[FORMAT_COUNT] = {
    [FORMAT_BF16] = {"bf16", "BF16", 2, 8, -126, 127, 0x8000, 0x7f80, 0x7fc0},
    [FORMAT_F16] = {"f16", "F16", 2, 11, -14, 15, 0x8000, 0x7c00, 0x7e00},
    [FORMAT_F32] = {"f32", "F32", 4, 24, -126, 127, 0x80000000, 0x7f800000, 0x7fc00000},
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
static inline double decode(const dtype *type, uint32_t bits) {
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
    const double sign = double_of_bits((uint64_t)bits << (63 - __builtin_ctz(type->sign)));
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

double dtype_decode(format_id format, uint32_t bits) {
    return decode(&dtypes[format], bits);
}

VECTORIZED void dtype_decode_row(double *values, format_id format, const uint32_t *bits,
                                 size_t count) {
    const dtype type = dtypes[format];
    for (size_t i = 0; i < count; i++) {
        values[i] = decode(&type, bits[i]);
    }
}

uint32_t dtype_encode(format_id format, double value) {
    const dtype *type = &dtypes[format];
    if (isnan(value)) {
        return type->nan;
    }
    const uint32_t sign = signbit(value) ? type->sign : 0;
    if (fabs(value) >= power_of_two(type->max_exponent + 1)) {
        return sign | type->infinity;
    }
    const int exponent = binade(type, value);
    /* The scaling is exact, and adding 2^52 leaves no room for a fraction. A significand that
     * rounds up to the next binade carries into the exponent, and at the top into infinity. */
    const double units = fabs(value) * power_of_two(type->precision - 1 - exponent);
    const uint32_t significand = (uint32_t)((units + 0x1p52) - 0x1p52);
    const uint32_t below = (uint32_t)(exponent - type->min_exponent) << (type->precision - 1);
    return sign | (below + significand);
}

double dtype_ulp(format_id format, double value) {
    return power_of_two(binade(&dtypes[format], value) - (dtypes[format].precision - 1));
}

VECTORIZED void dtype_pack(void *packed, const uint32_t *bits, size_t count, unsigned bytes) {
    unsigned char *to = packed;
    if (bytes == sizeof(uint16_t)) {
        for (size_t i = 0; i < count; i++) {
            const uint16_t value = (uint16_t)bits[i];
            memcpy(to + i * sizeof value, &value, sizeof value);
        }
    } else if (bytes == sizeof(int64_t)) {
        for (size_t i = 0; i < count; i++) {
            const int64_t index = (int32_t)bits[i];
            memcpy(to + i * sizeof index, &index, sizeof index);
        }
    } else if (count > 0) {
        memcpy(to, bits, count * sizeof *bits);
    }
}

VECTORIZED void dtype_unpack(uint32_t *bits, const void *packed, size_t count, unsigned bytes) {
    const unsigned char *from = packed;
    if (bytes == sizeof(uint16_t)) {
        for (size_t i = 0; i < count; i++) {
            uint16_t value;
            memcpy(&value, from + i * sizeof value, sizeof value);
            bits[i] = value;
        }
    } else if (bytes == sizeof(int64_t)) {
        for (size_t i = 0; i < count; i++) {
            int64_t index;
            memcpy(&index, from + i * sizeof index, sizeof index);
            index = index > INT32_MAX ? INT32_MAX : index;
            bits[i] = (uint32_t)(index < INT32_MIN ? INT32_MIN : index);
        }
    } else if (count > 0) {
        memcpy(bits, from, count * sizeof *bits);
    }
}
