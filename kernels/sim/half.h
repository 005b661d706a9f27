/* f16 conversions for any CPU, without a loop or a library call. */
#pragma once

#include <stdint.h>
#include <string.h>

constexpr uint32_t F16_REBIAS = (127 - 15) << 23;

inline float f16_widen(uint16_t bits) {
    const uint32_t magnitude = bits & 0x7fffU;
    uint32_t wide = (magnitude << 13) + (magnitude >= 0x7c00 ? 2 * F16_REBIAS : F16_REBIAS);
    float value = float(magnitude) * 0x1p-24F;
    if (magnitude < 0x400) {
        memcpy(&wide, &value, sizeof wide);
    }
    wide |= (bits & 0x8000U) << 16;
    memcpy(&value, &wide, sizeof value);
    return value;
}

inline uint16_t f16_round(float value) {
    uint32_t wide;
    memcpy(&wide, &value, sizeof wide);
    const uint32_t sign = (wide >> 16) & 0x8000U;
    wide &= 0x7fffffffU;
    if (wide >= 0x47800000) { /* 2^16 and beyond */
        return uint16_t(sign | (wide > 0x7f800000 ? 0x7e00 : 0x7c00));
    }
    if (wide >= 0x38800000) { /* normal: a carry out of the significand raises the exponent */
        return uint16_t(sign | (wide - F16_REBIAS + 0xfff + ((wide >> 13) & 1)) >> 13);
    }
    /* Floats in [0.5, 1) are 2^-24 apart, like f16's subnormals, so the addition rounds. */
    const float lifted = __builtin_fabsf(value) + 0.5F;
    memcpy(&wide, &lifted, sizeof wide);
    return uint16_t(sign | (wide - 0x3f000000));
}
