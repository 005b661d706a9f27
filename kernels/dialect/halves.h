/* half and bfloat16, and their pairs. Every operation rounds its exact result once. */
#pragma once

#include "kernels/dialect/intrinsics.h"
#include "kernels/dialect/vectors.h"
#include "kernels/sim/half.h"

struct sim_f16 {
    static float widen(uint16_t bits) {
        return f16_widen(bits);
    }
    static uint16_t round(float value) {
        return f16_round(value);
    }
};

struct sim_bf16 {
    static float widen(uint16_t bits) {
        return __uint_as_float(unsigned{bits} << 16);
    }
    static uint16_t round(float value) {
        const unsigned wide = __float_as_uint(value);
        return uint16_t(value != value ? 0x7fff : (wide + 0x7fff + (wide >> 16 & 1)) >> 16);
    }
};

/* An inexact result gets an odd last bit, so that a second rounding acts as the only one. */
inline float sim_round_to_odd(double value) {
    const float near = float(value);
    if (near == value || value != value) {
        return near;
    }
    return __uint_as_float((__float_as_uint(near) - (fabsf(near) > fabs(value))) | 1);
}

template <typename Format> struct sim_raw { unsigned short x; };

template <typename T> using sim_if_number = std::enable_if_t<std::is_arithmetic_v<T>, int>;

/* NOLINTBEGIN(bugprone-reserved-identifier,bugprone-macro-parentheses): the dialect's names. */
#define SIM_UPDATES(T)                                                                             \
    friend T &operator+=(T &a, T b) {                                                              \
        return a = a + b;                                                                          \
    }                                                                                              \
    friend T &operator-=(T &a, T b) {                                                              \
        return a = a - b;                                                                          \
    }                                                                                              \
    friend T &operator*=(T &a, T b) {                                                              \
        return a = a * b;                                                                          \
    }                                                                                              \
    friend T &operator/=(T &a, T b) {                                                              \
        return a = a / b;                                                                          \
    }

template <typename Format> struct sim_half {
    unsigned short data;

    sim_half() = default;
    constexpr sim_half(sim_raw<Format> raw) : data(raw.x) {}
    template <typename T, sim_if_number<T> = 0>
    sim_half(T value) : data(Format::round(sim_round_to_odd(double(value)))) {}
    template <typename Other> explicit sim_half(sim_half<Other> value) : sim_half(float(value)) {}

    SIM_FOR_CALLER operator float() const {
        return Format::widen(data);
    }
    operator sim_raw<Format>() const {
        return {data};
    }
    SIM_UPDATES(sim_half)
};

template <typename Format> struct alignas(4) sim_half2 {
    sim_half<Format> x, y;

    sim_half2() = default;
    constexpr sim_half2(sim_half<Format> low, sim_half<Format> high) : x(low), y(high) {}
    SIM_UPDATES(sim_half2)
};

/* As templates, the operators leave a half and a float to the arithmetic of floats. */
#define SIM_OPERATOR(op)                                                                           \
    template <typename F> inline sim_half<F> operator op(sim_half<F> a, sim_half<F> b) {           \
        return double(a) op double(b);                                                             \
    }                                                                                              \
    template <typename F> inline sim_half2<F> operator op(sim_half2<F> a, sim_half2<F> b) {        \
        return {a.x op b.x, a.y op b.y};                                                           \
    }
SIM_OPERATOR(+)
SIM_OPERATOR(-)
SIM_OPERATOR(*)
SIM_OPERATOR(/)
#undef SIM_OPERATOR

template <typename F> inline sim_half<F> operator-(sim_half<F> a) {
    return -float(a);
}

template <typename F> inline sim_half2<F> operator-(sim_half2<F> a) {
    return {-a.x, -a.y};
}

/* A function of halves and of pairs, given as an expression in doubles. */
#define SIM_UNARY(H, name, pair_name, value)                                                       \
    inline H name(H given) {                                                                       \
        const double a = given;                                                                    \
        return value;                                                                              \
    }                                                                                              \
    SIM_FUNCTION(H##2, pair_name, (H##2 a), H##2(name(a.x), name(a.y)))
#define SIM_BINARY(H, name, pair_name, value)                                                      \
    inline H name(H left, H right) {                                                               \
        const double a = left, b = right;                                                          \
        return value;                                                                              \
    }                                                                                              \
    SIM_FUNCTION(H##2, pair_name, (H##2 a, H##2 b), H##2(name(a.x, b.x), name(a.y, b.y)))
#define SIM_COMPARISON(H, name, op)                                                                \
    SIM_FUNCTION(bool, __h##name, (H a, H b), float(a) op float(b))                                \
    SIM_FUNCTION(H##2, __h##name##2, (H##2 a, H##2 b),                                             \
                 H##2(__h##name(a.x, b.x), __h##name(a.y, b.y)))                                   \
    SIM_FUNCTION(bool, __hb##name##2, (H##2 a, H##2 b), __h##name(a.x, b.x) && __h##name(a.y, b.y))

/* +0 counts as more than -0. */
SIM_FUNCTION(double, sim_larger, (double a, double b),
             a == b && signbit(a) ? b
             : a == b             ? a
                                  : fmax(a, b))

/* One step of the bits goes from the nearest half to its neighbour toward zero. */
template <typename H> inline H sim_toward_zero(float value) {
    H near = value;
    near.data -= fabsf(near) > fabsf(value);
    return near;
}

/* H is the type, and `word` is how the conversions spell it. */
#define SIM_HALF_FUNCTIONS(H, word)                                                                \
    SIM_UNARY(H, __hneg, __hneg2, -a)                                                              \
    SIM_UNARY(H, __habs, __habs2, fabs(a))                                                         \
    SIM_UNARY(H, hexp, h2exp, exp(a))                                                              \
    SIM_UNARY(H, hexp2, h2exp2, exp2(a))                                                           \
    SIM_UNARY(H, hlog, h2log, log(a))                                                              \
    SIM_UNARY(H, hlog2, h2log2, log2(a))                                                           \
    SIM_UNARY(H, hrcp, h2rcp, 1 / a)                                                               \
    SIM_UNARY(H, hsqrt, h2sqrt, sqrt(a))                                                           \
    SIM_UNARY(H, hrsqrt, h2rsqrt, 1 / sqrt(a))                                                     \
    SIM_UNARY(H, htanh, h2tanh, tanh(a))                                                           \
    SIM_BINARY(H, __hadd, __hadd2, a + b)                                                          \
    SIM_BINARY(H, __hsub, __hsub2, a - b)                                                          \
    SIM_BINARY(H, __hmul, __hmul2, (a * b))                                                        \
    SIM_BINARY(H, __hdiv, __h2div, a / b)                                                          \
    SIM_BINARY(H, __hmax, __hmax2, sim_larger(a, b))                                               \
    SIM_BINARY(H, __hmin, __hmin2, -sim_larger(-a, -b))                                            \
    SIM_BINARY(H, __hmax_nan, __hmax2_nan, isunordered(a, b) ? NAN : sim_larger(a, b))             \
    SIM_BINARY(H, __hmin_nan, __hmin2_nan, isunordered(a, b) ? NAN : -sim_larger(-a, -b))          \
    SIM_COMPARISON(H, eq, ==)                                                                      \
    SIM_COMPARISON(H, lt, <)                                                                       \
    SIM_COMPARISON(H, le, <=)                                                                      \
    SIM_COMPARISON(H, gt, >)                                                                       \
    SIM_COMPARISON(H, ge, >=)                                                                      \
    SIM_FUNCTION(bool, __hne, (H a, H b), islessgreater(float(a), float(b)))                       \
    SIM_FUNCTION(bool, __hisnan, (H a), isnan(float(a)))                                           \
    SIM_FUNCTION(int, __hisinf, (H a), isinf(float(a)) ? (float(a) > 0 ? 1 : -1) : 0)              \
    SIM_FUNCTION(H, __hfma, (H a, H b, H c), fma(double(a), double(b), double(c)))                 \
    SIM_FUNCTION(H##2, __hfma2, (H##2 a, H##2 b, H##2 c),                                          \
                 H##2(__hfma(a.x, b.x, c.x), __hfma(a.y, b.y, c.y)))                               \
    SIM_FUNCTION(float, __##word##2float, (H a), a)                                                \
    SIM_FUNCTION(H, __float2##word, (float a), a)                                                  \
    SIM_FUNCTION(H, __float2##word##_rn, (float a), a)                                             \
    SIM_FUNCTION(H, __float2##word##_rz, (float a), sim_toward_zero<H>(a))                         \
    SIM_FUNCTION(H, __double2##word, (double a), a)                                                \
    SIM_CONVERSIONS(H, word)                                                                       \
    SIM_FUNCTION(unsigned short, __##word##_as_ushort, (H a), a.data)                              \
    SIM_FUNCTION(short, __##word##_as_short, (H a), short(a.data))                                 \
    SIM_FUNCTION(H, __ushort_as_##word, (unsigned short a), sim_bits_as<H>(a))                     \
    SIM_FUNCTION(H, __short_as_##word, (short a), sim_bits_as<H>(a))                               \
    SIM_FUNCTION(float2, __##word##22float2, (H##2 a), make_float2(a.x, a.y))                      \
    SIM_FUNCTION(H##2, __float22##word##2_rn, (float2 a), H##2(a.x, a.y))                          \
    SIM_FUNCTION(H##2, __floats2##word##2_rn, (float a, float b), H##2(a, b))                      \
    SIM_FUNCTION(H##2, __float2##word##2_rn, (float a), H##2(a, a))                                \
    SIM_FUNCTION(H##2, __##word##2##word##2, (H a), H##2(a, a))                                    \
    SIM_FUNCTION(H##2, __halves2##word##2, (H a, H b), H##2(a, b))                                 \
    SIM_FUNCTION(H##2, make_##word##2, (H a, H b), H##2(a, b))                                     \
    SIM_FUNCTION(H, __low2##word, (H##2 a), a.x)                                                   \
    SIM_FUNCTION(H, __high2##word, (H##2 a), a.y)                                                  \
    SIM_FUNCTION(H##2, __low2##word##2, (H##2 a), H##2(a.x, a.x))                                  \
    SIM_FUNCTION(H##2, __high2##word##2, (H##2 a), H##2(a.y, a.y))                                 \
    SIM_FUNCTION(H##2, __lowhigh2highlow, (H##2 a), H##2(a.y, a.x))                                \
    SIM_FUNCTION(float, __low2float, (H##2 a), a.x)                                                \
    SIM_FUNCTION(float, __high2float, (H##2 a), a.y)
/* NOLINTEND(bugprone-reserved-identifier,bugprone-macro-parentheses) */
