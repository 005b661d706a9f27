/* A tensor of a call whose format is known only at run time. */
#pragma once

#include "kernels/portable/device.h"

#include <rowcert/plugin.h>

enum class format : uint8_t { bf16, f16, f32, f64, e4m3, e5m2, e4m3fnuz, e5m2fnuz, other };

/* Rounds to nearest even. Only e5m2 has an infinity: the others overflow to NaN. */
__device__ inline uint8_t round_to_fp8(float value, format type, bool saturates) {
    const bool is_fnuz = type >= format::e4m3fnuz;
    const int fraction_bits = type == format::e4m3 || type == format::e4m3fnuz ? 3 : 2;
    const int least_exponent = (fraction_bits == 3 ? -6 : -14) - is_fnuz;
    const int largest = is_fnuz ? 0x7f : type == format::e4m3 ? 0x7e : 0x7b;
    const float size = fminf(fabsf(value), 0x1p20F);
    const int own = int(float_to_bits(size) >> 23) - 127;
    const int exponent = own > least_exponent ? own : least_exponent;
    int bits = ((exponent - least_exponent) << fraction_bits) +
               int(rintf(ldexpf(size, fraction_bits - exponent)));
    bits = bits > largest ? largest + !saturates : bits;
    if (is_nan(value) || (is_fnuz && bits > largest)) {
        return is_fnuz ? 0x80 : 0x7f;
    }
    const bool has_sign = float_to_bits(value) >> 31 != 0 && (bits > 0 || !is_fnuz);
    return uint8_t(bits | (has_sign ? 0x80 : 0));
}

__device__ inline float widen_fp8(uint8_t bits, format type) {
    const bool is_fnuz = type >= format::e4m3fnuz;
    const int fraction_bits = type == format::e4m3 || type == format::e4m3fnuz ? 3 : 2;
    const int size = bits & 0x7f, field = size >> fraction_bits;
    if (is_fnuz ? bits == 0x80 : size >= (type == format::e4m3 ? 0x7f : 0x7c)) {
        return type == format::e5m2 && size == 0x7c ? (bits == size ? INFINITY : -INFINITY) : NAN;
    }
    const int significand = size % (1 << fraction_bits) + (field > 0 ? 1 << fraction_bits : 0);
    const int exponent = (field > 0 ? field : 1) - (fraction_bits == 3 ? 7 : 15) - is_fnuz;
    return ldexpf(float(bits == size ? significand : -significand), exponent - fraction_bits);
}

struct tensor {
    void *data = nullptr; /* NULL if the call has none of the name */
    int64_t stride = 0;   /* between rows */
    format type = format::other;

    tensor(const rowcert_call &call, const char *name) {
        static const char *const names[] = {"bf16", "f16",  "f32",      "f64",
                                            "e4m3", "e5m2", "e4m3fnuz", "e5m2fnuz"};
        if (const rowcert_tensor *found = rowcert_find_tensor(&call, name)) {
            data = found->data;
            stride = found->strides[0];
            for (int i = 0; i < int(format::other); i++) {
                type = strcmp(found->dtype, names[i]) == 0 ? format(i) : type;
            }
        }
    }

    template <typename T> __device__ T &at(int64_t row, int64_t column = 0) const {
        return static_cast<T *>(data)[row * stride + column];
    }

    template <typename A> __device__ A load(int64_t row, int64_t column = 0) const {
        if (type >= format::e4m3) {
            return widen_fp8(at<uint8_t>(row, column), type);
        }
        if (type == format::bf16 || type == format::f16) {
            return type == format::bf16 ? float(at<bf16>(row, column))
                                        : float(at<f16>(row, column));
        }
        return sizeof(A) == sizeof(float) || type == format::f32 ? A(at<float>(row, column))
                                                                 : A(at<double>(row, column));
    }

    /* A double is stored as f32 or f64. */
    template <typename A>
    __device__ void store(int64_t row, int64_t column, A value, bool saturates = false) const {
        if (type == format::f32) {
            at<float>(row, column) = float(value);
        } else if constexpr (sizeof(A) == sizeof(double)) {
            at<double>(row, column) = value;
        } else if (type == format::bf16) {
            at<bf16>(row, column) = bf16(value);
        } else if (type == format::f16) {
            at<f16>(row, column) = f16(value);
        } else {
            at<uint8_t>(row, column) = round_to_fp8(value, type, saturates);
        }
    }
};
