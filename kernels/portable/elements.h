/* The number types of kernels: bf16, f16, float and double.
 *
 * Each is a storage type and an arithmetic type. Arithmetic on bf16 and f16 rounds every step to
 * that format, which is what `native` means. Going through float does not round twice in effect,
 * since float has at least 2p + 2 bits for both.
 */
#pragma once

#include <math.h>
#include <stdint.h>
#include <string.h>
#include <type_traits>

__device__ inline uint32_t float_to_bits(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

__device__ inline float float_from_bits(uint32_t bits) {
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

struct bf16 {
    uint16_t bits;

    bf16() = default;
    __device__ explicit bf16(float value) {
        const uint32_t wide = float_to_bits(value);
        /* Rounding a NaN's payload could carry it into an infinity or a zero. */
        bits = uint16_t(value != value ? 0x7fc0 : (wide + 0x7fff + ((wide >> 16) & 1)) >> 16);
    }
    __device__ explicit operator float() const {
        return float_from_bits(uint32_t(bits) << 16);
    }
};

struct f16 {
    uint16_t bits;

    f16() = default;
    __device__ explicit f16(float value) : bits(f16_round(value)) {}
    __device__ explicit operator float() const {
        return f16_widen(bits);
    }
};

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are a type and an operator. */
#define ROUNDED(T, op)                                                                             \
    __device__ inline T operator op(T a, T b) {                                                    \
        return T(float(a) op float(b));                                                            \
    }
#define COMPARED(T, op)                                                                            \
    __device__ inline bool operator op(T a, T b) {                                                 \
        return float(a) op float(b);                                                               \
    }
/* NOLINTEND(bugprone-macro-parentheses) */
ROUNDED(bf16, +)
ROUNDED(bf16, -)
ROUNDED(bf16, *)
ROUNDED(bf16, /)
COMPARED(bf16, >)
COMPARED(bf16, ==)
ROUNDED(f16, +)
ROUNDED(f16, -)
ROUNDED(f16, *)
ROUNDED(f16, /)
COMPARED(f16, >)
COMPARED(f16, ==)
#undef ROUNDED
#undef COMPARED

template <typename A> __device__ inline A exponential(A value) {
    return A(expf(float(value)));
}

__device__ inline double exponential(double value) {
    return exp(value);
}

template <typename A> __device__ inline A logarithm(A value) {
    return A(logf(float(value)));
}

__device__ inline double logarithm(double value) {
    return log(value);
}

template <typename A> __device__ inline bool is_nan(A value) {
    return !(value == value); /* NOLINT(misc-redundant-expression): only NaN differs from itself */
}

/* Unlike fmax, this keeps a NaN. */
template <typename A> __device__ inline A larger(A a, A b) {
    return a > b || is_nan(a) ? a : b;
}

template <typename T> inline constexpr const char *dtype_name = nullptr;
template <> inline constexpr const char *dtype_name<bf16> = "bf16";
template <> inline constexpr const char *dtype_name<f16> = "f16";
template <> inline constexpr const char *dtype_name<float> = "f32";

template <> inline constexpr const char *dtype_name<double> = "f64";

/* The arithmetic that is precise for elements of type T. */
template <typename T>
using precise = std::conditional_t<sizeof(T) == sizeof(double), double, float>;

/* The accuracy class of arithmetic in A. */
template <typename A> inline constexpr const char *accuracy_name = "native";
template <> inline constexpr const char *accuracy_name<float> = "precise";
template <> inline constexpr const char *accuracy_name<double> = "wide";
