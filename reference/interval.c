#include "reference/interval.h"

_Static_assert(sizeof(long) == sizeof(int64_t), "significands pass through MPFR as long");

enum { SIGNIFICAND_BITS = 64, ESTIMATE_EXPONENT_LIMIT = 4096 };
#define ESTIMATE_LIMIT 0x4000000000000000L

/*@ assigns \nothing;
    ensures \result == (upper != 0 ? MPFR_RNDU : MPFR_RNDD);
*/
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

/*@ requires usable_end(x) && usable_end(y) && \separated(x, y);
    assigns END(x);
    ensures \forall real a, b; \old(bounds(x, upper, a) && bounds(y, upper, b)) ==>
      bounds(x, upper, a + b);
*/
static void end_add(interval_end *x, const interval_end *y, bool upper) {
    const int error = mpfr_add(x->value, x->value, y->value, outwards(upper));
    x->strict = error != 0 || x->strict || y->strict;
}

void interval_add(interval *x, const interval *y) {
    end_add(&x->lower, &y->lower, false);
    /*@ assert \forall real b; \at(holds(y, b), Pre) ==> bounds(&y->upper, 1, b); */
    end_add(&x->upper, &y->upper, true);
}

/*@ requires usable_end(x) && usable_end(y) && \separated(x, y);
    assigns END(x);
    ensures \forall real a, b; \old(bounds(x, upper, a) && bounds(y, 1 - upper, b)) ==>
      bounds(x, upper, a - b);
*/
static void end_subtract(interval_end *x, const interval_end *y, bool upper) {
    const int error = mpfr_sub(x->value, x->value, y->value, outwards(upper));
    x->strict = error != 0 || x->strict || y->strict;
}

void interval_subtract(interval *x, const interval *y) {
    end_subtract(&x->lower, &y->upper, false);
    /*@ assert \forall real b; \at(holds(y, b), Pre) ==> bounds(&y->lower, 0, b); */
    end_subtract(&x->upper, &y->lower, true);
}

void interval_move(interval *x, dyadic step, bool upwards) {
    interval y;
    interval_init(&y, PRECISION_FIRST, step);
    if (upwards) {
        interval_add(x, &y);
    } else {
        interval_subtract(x, &y);
    }
    interval_clear(&y);
}

/* An end that points away from zero takes the larger factor. */
/*@ requires usable_end(x) && usable(factor) && \separated(x, factor);
    assigns END(x);
    ensures \forall real a, b; \old(bounds(x, upper, a) && holds(factor, b)) && b > 0 ==>
      bounds(x, upper, times(a, b));
*/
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
    /*@ assert \forall real b; \at(holds(factor, b), Pre) ==> holds(factor, b); */
    end_multiply(&x->upper, factor, true);
}

void interval_scale(interval *x, dyadic factor) {
    interval y;
    interval_init(&y, PRECISION_FIRST, factor);
    interval_multiply(x, &y);
    interval_clear(&y);
}

/* An end that points away from zero takes the smaller divisor. */
/*@ requires usable_end(x) && usable(divisor) && \separated(x, divisor);
    assigns END(x);
    ensures \forall real a, b; \old(bounds(x, upper, a) && holds(divisor, b)) && b > 0 ==>
      bounds(x, upper, over(a, b));
*/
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
    /*@ assert \forall real b; \at(holds(divisor, b), Pre) ==> holds(divisor, b); */
    end_divide(&x->upper, divisor, true);
}

/* Returns whether it had to round. */
/*@ requires usable_end(x);
    assigns END(x);
    ensures bound: \forall real a; \old(bounds(x, upper, a)) ==> bounds(x, upper, power(base, a));
    ensures rounded: WAS_FINITE(&x->value[0]) && FINITE(&x->value[0]) ==>
      (\result == 0 <==> VALUE(&x->value[0]) == power(base, OLD(&x->value[0])));
    ensures closest: WAS_FINITE(&x->value[0]) && FINITE(&x->value[0]) && upper == 0 ==>
      is_last_below(VALUE(&x->value[0]), x->value[0].precision, power(base, OLD(&x->value[0])));
*/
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

/*@ requires usable_end(x);
    assigns END(x);
    ensures \forall real a; \old(bounds(x, upper, a)) && a > 0 ==>
      bounds(x, upper, logarithm(base, a));
*/
static void end_logarithm(interval_end *x, log_base base, bool upper) {
    const int error = base == BASE_2 ? mpfr_log2(x->value, x->value, outwards(upper))
                                     : mpfr_log(x->value, x->value, outwards(upper));
    x->strict = error != 0 || x->strict;
}

void interval_logarithm(interval *x, log_base base) {
    end_logarithm(&x->lower, base, false);
    end_logarithm(&x->upper, base, true);
}

/* x + max(y - x, 0), since the proofs assume no comparison of two MPFR numbers. */
/*@ requires usable_end(x) && usable_end(y) && \separated(x, y);
    assigns END(x), END(y);
    ensures \forall real a, b; \old(bounds(x, upper, a) && bounds(y, upper, b)) ==>
      bounds(x, upper, greater(a, b));
*/
static void end_raise(interval_end *x, interval_end *y, bool upper) {
    mpfr_sub(y->value, y->value, x->value, outwards(upper));
    if (!mpfr_number_p(y->value) || mpfr_cmp_si_2exp(y->value, 0, 0) > 0) {
        mpfr_add(x->value, x->value, y->value, outwards(upper));
    }
    x->strict = false;
}

void interval_raise(interval *x, interval *y) {
    end_raise(&x->lower, &y->lower, false);
    /*@ assert \forall real b; \at(holds(y, b), Pre) ==> bounds(&y->upper, 1, b); */
    end_raise(&x->upper, &y->upper, true);
}

void interval_forget(interval *x) {
    mpfr_set_nan(x->lower.value);
    mpfr_set_nan(x->upper.value);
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

bool dyadic_is_below(dyadic left, dyadic right, bool or_equal) {
    interval x;
    interval_init(&x, PRECISION_FIRST, left);
    const bool below = interval_is_below(&x, right, or_equal);
    interval_clear(&x);
    return below;
}

dyadic interval_centre(const interval *x) {
    enum { CENTRE_BITS = 56 }; /* more than a midpoint of any format has */
    const dyadic zero = {0, 0};
    if (!interval_is_above(x, zero, false) && !interval_is_below(x, zero, false)) {
        return zero;
    }
    const int32_t exponent = interval_estimate_exponent(x) - CENTRE_BITS;
    const int64_t halves = interval_estimate_multiple(x, exponent - 1);
    return (dyadic){(halves < 0 ? halves - 1 : halves + 1) / 2, exponent};
}
