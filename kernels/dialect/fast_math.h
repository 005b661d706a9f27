/* The fast intrinsics. They take the steps that a card takes, each correctly rounded. Under
 * ROWCERT_WORST_INTRINSICS, each result is as far off as the CUDA Programming Guide allows. */
#pragma once

#include "kernels/dialect/intrinsics.h"

#if defined(ROWCERT_WORST_INTRINSICS)
constexpr bool SIM_IS_WORST = true;
#else
constexpr bool SIM_IS_WORST = false;
#endif

/* The size of a ULP, as if the exponent had no lower end. */
inline double sim_ulp(double value) {
    return ldexp(1, ilogb(value) - 23);
}

/* The side depends on the argument alone, so that a launch can be repeated, and changes from one
 * argument to the next, so that the errors do not cancel in a quotient. */
inline float sim_off_by(double exact, double error, float argument) {
    const bool is_above = (__float_as_uint(argument) * 0x9e3779b1U) >> 31 != 0;
    const double moved = double(float(exact)) + (is_above ? error : -error);
    const float rounded = float(moved);
    const bool overshoots = fabs(rounded - double(float(exact))) > error;
    return overshoots && isfinite(rounded) ? nextafterf(rounded, float(exact)) : rounded;
}

/* Zeros, infinities and NaN are exact, as arguments and as results. */
inline bool sim_is_displaced(double exact, float argument) {
    return SIM_IS_WORST && isnormal(exact) && isfinite(float(exact)) && argument != 0 &&
           isfinite(argument);
}

inline float sim_exponential(float x, double exact, double log2_of_base, double ulps_a_unit) {
    if (!sim_is_displaced(exact, x)) {
        return exp2f(x * float(log2_of_base));
    }
    const double ulps = 2 + floor(fabs(ulps_a_unit * x));
    return float(exact) == 0 ? 0 : fmaxf(sim_off_by(exact, ulps * sim_ulp(exact), x), 0);
}

inline float sim_logarithm(float x, double of_two, double near_one, double ulps) {
    const double exact = SIM_IS_WORST ? log2(double(x)) * of_two : 0;
    if (!sim_is_displaced(exact, x)) {
        return log2f(x) * float(of_two);
    }
    return sim_off_by(exact, 0.5F <= x && x <= 2 ? near_one : ulps * sim_ulp(exact), x);
}

/* NOLINTBEGIN(bugprone-reserved-identifier): these are the dialect's names. */
SIM_FUNCTION(float, sim_expf, (float x),
             sim_exponential(x, SIM_IS_WORST ? exp(double(x)) : 0, M_LOG2E, 1.173))
SIM_FUNCTION(float, sim_exp2f, (float x),
             sim_exponential(x, SIM_IS_WORST ? exp2(double(x)) : 0, 1, 0))
SIM_FUNCTION(float, sim_exp10f, (float x),
             sim_exponential(x, SIM_IS_WORST ? exp10(double(x)) : 0, M_LN10 / M_LN2, 2.97))
SIM_FUNCTION(float, sim_logf, (float x), sim_logarithm(x, M_LN2, exp2(-21.41), 3))
SIM_FUNCTION(float, sim_log2f, (float x), sim_logarithm(x, 1, 0x1p-22, 2))
SIM_FUNCTION(float, sim_log10f, (float x), sim_logarithm(x, M_LN2 / M_LN10, 0x1p-24, 3))
SIM_FUNCTION(float, sim_powf, (float x, float y), sim_exp2f(y *sim_log2f(x)))

inline float sim_tanhf(float x) {
    const double exact = tanh(double(x));
    return sim_is_displaced(exact, x) ? sim_off_by(exact, fabs(exact) * (0x1p-11 - 0x1p-24), x)
                                      : float(exact);
}

inline float __fdividef(float a, float b) {
    if (fabsf(b) > 0x1p126F && isfinite(b)) {
        return a * copysignf(0, b);
    }
    const double exact = double(a) / b;
    return sim_is_displaced(exact, a) ? sim_off_by(exact, 2 * sim_ulp(exact), a) : a / b;
}

/* The C library has declared these names for itself. */
#define __expf sim_expf
#define __exp10f sim_exp10f
#define __logf sim_logf
#define __log2f sim_log2f
#define __log10f sim_log10f
#define __powf sim_powf
#define __tanhf sim_tanhf
#define __sinf sinf
#define __cosf cosf
/* NOLINTEND(bugprone-reserved-identifier) */
