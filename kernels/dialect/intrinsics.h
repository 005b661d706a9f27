/* The device functions that the C library lacks, apart from the fast ones. */
#pragma once

#include "kernels/dialect/language.h"

#include <limits>
#include <math.h>

template <typename To, typename From> inline To sim_bits_as(From value) {
    return __builtin_bit_cast(To, value);
}

/* As a card converts: NaN gives 0, and what is out of range the nearest end. */
template <typename T> inline T sim_to_integer(double whole) {
    using range = std::numeric_limits<T>;
    if (whole >= double(range::max())) {
        return range::max();
    }
    return whole > double(range::min()) ? T(whole) : whole == whole ? range::min() : 0;
}

/* NOLINTBEGIN(bugprone-reserved-identifier,bugprone-macro-parentheses): the dialect's names. */
#define SIM_FUNCTION(Result, name, parameters, value)                                              \
    inline Result name parameters {                                                                \
        return value;                                                                              \
    }

#define SIM_EXTREMES(Result, A, B, least, most)                                                    \
    SIM_FUNCTION(Result, min, (A a, B b), least((Result)a, (Result)b))                             \
    SIM_FUNCTION(Result, max, (A a, B b), most((Result)a, (Result)b))
#define SIM_LESS(a, b) (a < b ? a : b)
#define SIM_MORE(a, b) (a > b ? a : b)
#define SIM_INTEGER_EXTREMES(T)                                                                    \
    SIM_EXTREMES(T, T, T, SIM_LESS, SIM_MORE)                                                      \
    SIM_EXTREMES(unsigned T, unsigned T, unsigned T, SIM_LESS, SIM_MORE)                           \
    SIM_EXTREMES(unsigned T, T, unsigned T, SIM_LESS, SIM_MORE)                                    \
    SIM_EXTREMES(unsigned T, unsigned T, T, SIM_LESS, SIM_MORE)
SIM_INTEGER_EXTREMES(int)
SIM_INTEGER_EXTREMES(long)
SIM_INTEGER_EXTREMES(long long)
SIM_EXTREMES(float, float, float, fminf, fmaxf)
SIM_EXTREMES(double, double, double, fmin, fmax)
SIM_EXTREMES(double, float, double, fmin, fmax)
SIM_EXTREMES(double, double, float, fmin, fmax)

SIM_FUNCTION(int, __float_as_int, (float x), sim_bits_as<int>(x))
SIM_FUNCTION(unsigned, __float_as_uint, (float x), sim_bits_as<unsigned>(x))
SIM_FUNCTION(float, __int_as_float, (int x), sim_bits_as<float>(x))
SIM_FUNCTION(float, __uint_as_float, (unsigned x), sim_bits_as<float>(x))
SIM_FUNCTION(long long, __double_as_longlong, (double x), sim_bits_as<long long>(x))
SIM_FUNCTION(double, __longlong_as_double, (long long x), sim_bits_as<double>(x))

/* Between the floating-point type F and each integer type. `word` is how their names spell F. */
#define SIM_CONVERSIONS_WITH(F, word, T, name)                                                     \
    SIM_FUNCTION(T, __##word##2##name##_rn, (F x), sim_to_integer<T>(rint(double(x))))             \
    SIM_FUNCTION(T, __##word##2##name##_rz, (F x), sim_to_integer<T>(trunc(double(x))))            \
    SIM_FUNCTION(T, __##word##2##name##_rd, (F x), sim_to_integer<T>(floor(double(x))))            \
    SIM_FUNCTION(T, __##word##2##name##_ru, (F x), sim_to_integer<T>(ceil(double(x))))             \
    SIM_FUNCTION(F, __##name##2##word##_rn, (T x), F(x))
#define SIM_CONVERSIONS(F, word)                                                                   \
    SIM_CONVERSIONS_WITH(F, word, short, short)                                                    \
    SIM_CONVERSIONS_WITH(F, word, unsigned short, ushort)                                          \
    SIM_CONVERSIONS_WITH(F, word, int, int)                                                        \
    SIM_CONVERSIONS_WITH(F, word, unsigned, uint)                                                  \
    SIM_CONVERSIONS_WITH(F, word, long long, ll)                                                   \
    SIM_CONVERSIONS_WITH(F, word, unsigned long long, ull)
SIM_CONVERSIONS(float, float)
SIM_CONVERSIONS(double, double)
SIM_FUNCTION(float, __double2float_rn, (double x), float(x))

#define SIM_ARITHMETIC(letter, T)                                                                  \
    SIM_FUNCTION(T, __##letter##add_rn, (T a, T b), a + b)                                         \
    SIM_FUNCTION(T, __##letter##sub_rn, (T a, T b), a - b)                                         \
    SIM_FUNCTION(T, __##letter##mul_rn, (T a, T b), (a * b))                                       \
    SIM_FUNCTION(T, __##letter##div_rn, (T a, T b), a / b)                                         \
    SIM_FUNCTION(T, __##letter##rcp_rn, (T x), 1 / x)                                              \
    SIM_FUNCTION(T, __##letter##sqrt_rn, (T x), std::sqrt(x))
SIM_ARITHMETIC(f, float)
SIM_ARITHMETIC(d, double)
SIM_FUNCTION(float, __fmaf_rn, (float a, float b, float c), fmaf(a, b, c))
SIM_FUNCTION(double, __fma_rn, (double a, double b, double c), fma(a, b, c))
SIM_FUNCTION(float, __saturatef, (float x), x > 0 ? fminf(x, 1) : 0)
SIM_FUNCTION(float, fdividef, (float a, float b), a / b)

/* Newer C libraries declare these two. */
SIM_FUNCTION(double, sim_rsqrt, (double x), 1 / sqrt(x))
SIM_FUNCTION(float, sim_rsqrt, (float x), float(sim_rsqrt(double(x))))
SIM_FUNCTION(float, __frsqrt_rn, (float x), sim_rsqrt(x))
#define rsqrt sim_rsqrt
#define rsqrtf __frsqrt_rn

SIM_FUNCTION(int, __popc, (unsigned x), __builtin_popcount(x))
SIM_FUNCTION(int, __popcll, (unsigned long long x), __builtin_popcountll(x))
SIM_FUNCTION(int, __ffs, (unsigned x), __builtin_ffs(int(x)))
SIM_FUNCTION(int, __ffsll, (unsigned long long x), __builtin_ffsll(static_cast<long long>(x)))
SIM_FUNCTION(int, __clz, (unsigned x), x == 0 ? 32 : __builtin_clz(x))
SIM_FUNCTION(int, __clzll, (unsigned long long x), x == 0 ? 64 : __builtin_clzll(x))
SIM_FUNCTION(unsigned, __umulhi, (unsigned a, unsigned b), unsigned(uint64_t{a} * b >> 32))

inline unsigned __byte_perm(unsigned low, unsigned high, unsigned selectors) {
    const uint64_t bytes = uint64_t{high} << 32 | low;
    unsigned picked = 0;
    for (int i = 0; i < 4; i++) {
        picked |= unsigned(bytes >> 8 * (selectors >> 4 * i & 7) & 0xff) << 8 * i;
    }
    return picked;
}

inline int __dp4a(int a, int b, int sum) {
    for (int shift = 0; shift < 32; shift += 8) {
        sum += int8_t(a >> shift) * int8_t(b >> shift);
    }
    return sum;
}

[[noreturn]] inline void __trap(sim_site site = sim_here()) {
    sim_fault("the kernel traps at %s:%d", sim_file_name(site), site.line);
}

inline void __nanosleep(unsigned /*nanoseconds*/) {}

#define CUDART_INF_F __builtin_inff()
#define CUDART_INF __builtin_inf()
#define CUDART_NAN_F __builtin_nanf("")
#define CUDART_NAN __builtin_nan("")
#define CUDART_MAX_NORMAL_F __FLT_MAX__
#define CUDART_L2E_F float(M_LOG2E)
#define CUDART_L2E M_LOG2E
#define CUDART_LN2_F float(M_LN2)
#define CUDART_LN2 M_LN2
/* NOLINTEND(bugprone-reserved-identifier,bugprone-macro-parentheses) */
