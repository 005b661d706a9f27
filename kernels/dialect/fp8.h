/* cuda_fp8.h: the two scalar types, which saturate. */
#pragma once

#include "kernels/dialect/bf16.h"

/* NOLINTBEGIN(bugprone-reserved-identifier): these are the dialect's names. */
template <int FRACTION_BITS, int BIAS, int LARGEST> struct sim_fp8 {
    unsigned char __x;

    sim_fp8() = default;
    explicit sim_fp8(double value) {
        const int exponent = max(ilogb(fmin(fabs(value), 0x1p20)), 1 - BIAS);
        const double steps = rint(ldexp(fmin(fabs(value), 0x1p20), FRACTION_BITS - exponent));
        const int bits = min(((exponent + BIAS - 1) << FRACTION_BITS) + int(steps), LARGEST);
        __x = isnan(value) ? 0x7f : bits | (signbit(value) ? 0x80 : 0);
    }

    explicit operator float() const {
        const int bits = __x & 0x7f, exponent = max(bits >> FRACTION_BITS, 1);
        const int steps = bits - ((exponent - 1) << FRACTION_BITS);
        const float size = bits <= LARGEST ? ldexpf(float(steps), exponent - BIAS - FRACTION_BITS)
                           : bits == 0x7c  ? INFINITY
                                           : NAN;
        return __x & 0x80 ? -size : size;
    }

    template <typename Format> explicit operator sim_half<Format>() const {
        return float(*this);
    }
};

using __nv_fp8_storage_t = unsigned char;
using __nv_fp8_e4m3 = sim_fp8<3, 7, 0x7e>;
using __nv_fp8_e5m2 = sim_fp8<2, 15, 0x7b>;

enum __nv_saturation_t { __NV_SATFINITE = 1 };
enum __nv_fp8_interpretation_t { __NV_E4M3, __NV_E5M2 };

inline __nv_fp8_storage_t __nv_cvt_float_to_fp8(float value, __nv_saturation_t /*always*/,
                                                __nv_fp8_interpretation_t format) {
    return format == __NV_E4M3 ? __nv_fp8_e4m3(value).__x : __nv_fp8_e5m2(value).__x;
}
/* NOLINTEND(bugprone-reserved-identifier) */
