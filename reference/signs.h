/* Opposites and products of intervals, whatever their signs. */
#pragma once

#include "reference/interval.h"

/*@ requires usable(x) && is_precision(precision);
    assigns WHOLE(x);
    ensures usable: usable(x);
    ensures value: \forall real a; \old(holds(x, a)) ==> holds(x, 0 - a);
*/
void signs_negate(interval *x, int32_t precision);

/* If the factor's sign is not clear, x says nothing afterwards. */
/*@ requires usable(x) && usable(factor) && \separated(x, factor) && is_precision(precision);
    assigns WHOLE(x);
    ensures usable: usable(x);
    ensures value: \forall real a, b; \old(holds(x, a) && holds(factor, b)) ==>
      holds(x, times(a, b));
*/
void signs_multiply(interval *x, int32_t precision, const interval *factor);

/*@ requires usable(x) && is_precision(precision);
    assigns WHOLE(x);
    ensures usable: usable(x);
    ensures value: \forall real a; \old(holds(x, a)) ==> holds(x, times(a, exact(factor)));
*/
void signs_scale(interval *x, int32_t precision, dyadic factor);

/*@ requires usable(sum) && is_precision(precision);
    assigns ENDS(sum);
    ensures \forall real s; \old(holds(sum, s)) ==>
      holds(sum, s + times(exact(left), exact(right)));
*/
void signs_add_product(interval *sum, int32_t precision, dyadic left, dyadic right);
