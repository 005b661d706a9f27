/* Products and quotients of real numbers. */
#pragma once

#include "proofs/logic/power.h"

#ifdef OPEN_PRODUCT
#include "proofs/logic/open.h"
#else
#include "proofs/logic/closed.h"
#endif

/*@ axiomatic Product {
      logic real times(real a, real b) IS(a * b);
      logic real over(real a, real b) IS(a / b);

      // n * 2^e
      logic real scaled(integer n, integer e) IS(n * power(BASE_2, e));
    }

    // A term or a sum s that is relative to base^from, made relative to base^to.
    logic real moved(integer base, real s, real from, real to) = times(s, power(base, from - to));

    FACT times_zero: \forall real b; times(0, b) == 0;
    FACT times_positive: \forall real a, b; a > 0 && b > 0 ==> times(a, b) > 0;
    FACT scaled_sign: \forall integer n, e;
      (n > 0 ==> scaled(n, e) > 0) && (n == 0 ==> scaled(n, e) == 0) &&
      (n < 0 ==> scaled(n, e) < 0);
    FACT scaled_whole: \forall integer n; scaled(n, 0) == n;
*/
