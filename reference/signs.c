#include "reference/signs.h"

#ifdef __FRAMAC__
#include "proofs/logic/factor.h"
#endif

void signs_negate(interval *x, int32_t precision) {
    interval copy;
    interval_init(&copy, precision, (dyadic){0, 0});
    interval_subtract(&copy, x);
    interval_clear(x);
    interval_init(x, precision, (dyadic){0, 0});
    interval_add(x, &copy);
    interval_clear(&copy);
}

/*@ requires usable(x) && usable(factor) && \separated(x, factor) && is_precision(precision);
    assigns WHOLE(x);
    ensures usable: usable(x);
    ensures value: \forall real a, b; \old(holds(x, a) && holds(factor, b)) && b < 0 ==>
      holds(x, times(a, b));
*/
static void multiply_by_negative(interval *x, int32_t precision, const interval *factor) {
    interval size;
    interval_init(&size, precision, (dyadic){0, 0});
    interval_subtract(&size, factor);
    /*@ assert \forall real b; \at(holds(factor, b), Pre) ==> holds(&size, 0 - b); */
    interval_multiply(x, &size);
    /*@ assert \forall real a, b; \at(holds(x, a) && holds(factor, b), Pre) && b < 0 ==>
          holds(x, times(a, 0 - b)); */
    signs_negate(x, precision);
    interval_clear(&size);
}

void signs_multiply(interval *x, int32_t precision, const interval *factor) {
    const dyadic zero = {0, 0};
    if (interval_is_above(factor, zero, false)) {
        interval_multiply(x, factor);
    } else if (interval_is_below(factor, zero, false)) {
        multiply_by_negative(x, precision, factor);
    } else if (interval_is_above(factor, zero, true) && interval_is_below(factor, zero, true)) {
        interval_clear(x);
        interval_init(x, precision, zero);
    } else {
        interval_forget(x);
    }
}

void signs_scale(interval *x, int32_t precision, dyadic factor) {
    if (factor.significand == 1 && factor.exponent == 0) {
        return;
    }
    interval y;
    interval_init(&y, precision, factor);
    signs_multiply(x, precision, &y);
    interval_clear(&y);
}

void signs_add_product(interval *sum, int32_t precision, dyadic left, dyadic right) {
    if (right.significand != 0) {
        interval term;
        interval_init(&term, precision, left);
        signs_scale(&term, precision, right);
        interval_add(sum, &term);
        interval_clear(&term);
    }
}
