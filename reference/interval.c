#include "reference/interval.h"

_Static_assert(sizeof(long) == sizeof(int64_t), "significands pass through MPFR as long");

enum { SIGNIFICAND_BITS = 64, ESTIMATE_EXPONENT_LIMIT = 4096 };
#define ESTIMATE_LIMIT 0x4000000000000000L

static mpfr_rnd_t outwards(bool upper) {
    return upper ? MPFR_RNDU : MPFR_RNDD;
}

void interval_init(interval *x, int32_t precision, dyadic start) {
    mpfr_init2(x->lower.value, precision);
    mpfr_init2(x->upper.value, precision);
    x->lower.strict =
        mpfr_set_si_2exp(x->lower.value, start.significand, start.exponent, MPFR_RNDD) != 0;
    x->upper.strict =
        mpfr_set_si_2exp(x->upper.value, start.significand, start.exponent, MPFR_RNDU) != 0;
}

void interval_clear(interval *x) {
    mpfr_clear(x->lower.value);
    mpfr_clear(x->upper.value);
}

static void end_add(interval_end *x, const interval_end *y, bool upper) {
    const int error = mpfr_add(x->value, x->value, y->value, outwards(upper));
    x->strict = error != 0 || x->strict || y->strict;
}

void interval_add(interval *x, const interval *y) {
    end_add(&x->lower, &y->lower, false);
    end_add(&x->upper, &y->upper, true);
}

static void end_subtract(interval_end *x, const interval_end *y, bool upper) {
    const int error = mpfr_sub(x->value, x->value, y->value, outwards(upper));
    x->strict = error != 0 || x->strict || y->strict;
}

void interval_subtract(interval *x, const interval *y) {
    end_subtract(&x->lower, &y->upper, false);
    end_subtract(&x->upper, &y->lower, true);
}

/* An end that points away from zero takes the larger factor. */
static void end_multiply(interval_end *x, const interval *factor, bool upper) {
    if (!mpfr_number_p(x->value)) {
        return;
    }
    const int sign = mpfr_cmp_si_2exp(x->value, 0, 0);
    const interval_end *y = (sign > 0) == upper ? &factor->upper : &factor->lower;
    const int error = mpfr_mul(x->value, x->value, y->value, outwards(upper));
    x->strict = error != 0 || x->strict || (y->strict && sign != 0);
}

void interval_multiply(interval *x, const interval *factor) {
    end_multiply(&x->lower, factor, false);
    end_multiply(&x->upper, factor, true);
}

/* An end that points away from zero takes the smaller divisor. */
static void end_divide(interval_end *x, const interval *divisor, bool upper) {
    if (!mpfr_number_p(x->value)) {
        return;
    }
    const int sign = mpfr_cmp_si_2exp(x->value, 0, 0);
    const interval_end *y = (sign > 0) == upper ? &divisor->lower : &divisor->upper;
    if (!mpfr_number_p(y->value) || mpfr_cmp_si_2exp(y->value, 0, 0) <= 0) {
        mpfr_set_nan(x->value);
        return;
    }
    const int error = mpfr_div(x->value, x->value, y->value, outwards(upper));
    x->strict = error != 0 || x->strict || (y->strict && sign != 0);
}

void interval_divide(interval *x, const interval *divisor) {
    end_divide(&x->lower, divisor, false);
    end_divide(&x->upper, divisor, true);
}

/* Returns whether it had to round. */
static bool end_power(interval_end *x, log_base base, bool upper) {
    if (!mpfr_number_p(x->value)) {
        return false;
    }
    const int error = base == BASE_2 ? mpfr_exp2(x->value, x->value, outwards(upper))
                                     : mpfr_exp(x->value, x->value, outwards(upper));
    x->strict = error != 0 || x->strict;
    return error != 0;
}

/* Nearly every exponent is exact. One call then gives both ends, which halves the time. */
void interval_power(interval *x, log_base base) {
    if (!mpfr_number_p(x->lower.value) || !mpfr_equal_p(x->lower.value, x->upper.value)) {
        end_power(&x->lower, base, false);
        end_power(&x->upper, base, true);
        return;
    }
    const bool rounded = end_power(&x->lower, base, false);
    mpfr_set(x->upper.value, x->lower.value, MPFR_RNDU);
    if (rounded && mpfr_number_p(x->upper.value)) {
        mpfr_nextabove(x->upper.value);
    }
    x->upper.strict = rounded;
}

static void end_logarithm(interval_end *x, log_base base, bool upper) {
    const int error = base == BASE_2 ? mpfr_log2(x->value, x->value, outwards(upper))
                                     : mpfr_log(x->value, x->value, outwards(upper));
    x->strict = error != 0 || x->strict;
}

void interval_logarithm(interval *x, log_base base) {
    end_logarithm(&x->lower, base, false);
    end_logarithm(&x->upper, base, true);
}

bool interval_is_above(const interval *x, dyadic limit, bool or_equal) {
    if (!mpfr_number_p(x->lower.value)) {
        return false;
    }
    const int order = mpfr_cmp_si_2exp(x->lower.value, limit.significand, limit.exponent);
    return order > 0 || (order == 0 && (or_equal || x->lower.strict));
}

bool interval_is_below(const interval *x, dyadic limit, bool or_equal) {
    if (!mpfr_number_p(x->upper.value)) {
        return false;
    }
    const int order = mpfr_cmp_si_2exp(x->upper.value, limit.significand, limit.exponent);
    return order < 0 || (order == 0 && (or_equal || x->upper.strict));
}

int32_t interval_estimate_exponent(const interval *x) {
    if (!mpfr_number_p(x->lower.value) || mpfr_cmp_si_2exp(x->lower.value, 0, 0) == 0) {
        return -ESTIMATE_EXPONENT_LIMIT;
    }
    const mpfr_exp_t exponent = mpfr_get_exp(x->lower.value);
    if (exponent < -ESTIMATE_EXPONENT_LIMIT) {
        return -ESTIMATE_EXPONENT_LIMIT;
    }
    return exponent > ESTIMATE_EXPONENT_LIMIT ? ESTIMATE_EXPONENT_LIMIT : (int32_t)exponent;
}

int64_t interval_estimate_multiple(const interval *x, int32_t exponent) {
    mpfr_t quotient;
    mpfr_init2(quotient, SIGNIFICAND_BITS);
    mpfr_div_2si(quotient, x->lower.value, exponent, MPFR_RNDZ);
    const long multiple = mpfr_get_si(quotient, MPFR_RNDZ);
    mpfr_clear(quotient);
    if (multiple < -ESTIMATE_LIMIT) {
        return -ESTIMATE_LIMIT;
    }
    return multiple > ESTIMATE_LIMIT ? ESTIMATE_LIMIT : multiple;
}

bool dyadic_is_less(dyadic left, dyadic right) {
    mpfr_t exact;
    mpfr_init2(exact, SIGNIFICAND_BITS);
    mpfr_set_si_2exp(exact, left.significand, left.exponent, MPFR_RNDD);
    const int order = mpfr_cmp_si_2exp(exact, right.significand, right.exponent);
    mpfr_clear(exact);
    return order < 0;
}
