/* Powers and logarithms, in base e or 2. */
#pragma once

#include "reference/base.h"

#ifdef OPEN_POWER
#include "proofs/logic/exp.h"

#include "proofs/logic/open.h"

/*@ lemma log_order: \forall real x, y; 0 < x < y ==> natural_log(x) < natural_log(y);
    lemma log_2_is_positive: natural_log(2) > 0;

    logic real natural(integer base, real x) = base == BASE_2 ? x * natural_log(2) : x;
    lemma natural_sum: \forall integer base, real x, y, z;
      (z <= x + y ==> natural(base, z) <= natural(base, x) + natural(base, y)) &&
      (z >= x + y ==> natural(base, z) >= natural(base, x) + natural(base, y));
*/
#else
#include "proofs/logic/closed.h"
#endif

/*@ axiomatic Power {
      logic real power(integer base, real x) IS(natural_exp(natural(base, x)));
      logic real logarithm(integer base, real x)
        IS(base == BASE_2 ? natural_log(x) / natural_log(2) : natural_log(x));
    }

    FACT other_bases_are_e: \forall integer base, real x; base != BASE_2 ==>
      power(base, x) == power(BASE_E, x) && logarithm(base, x) == logarithm(BASE_E, x);
    FACT log_of_two: logarithm(BASE_E, 2) > 0;
    FACT power_positive: \forall integer base, real x; power(base, x) > 0;
*/

/* Only the proofs of products may see a bare multiplication. */
#if defined(OPEN_POWER) || defined(OPEN_PRODUCT)
/*@ FACT power_zero: \forall integer base; power(base, 0) == 1;
    FACT power_doubles: \forall real x, y;
      (y <= x + 1 ==> power(BASE_2, y) <= 2 * power(BASE_2, x)) &&
      (y >= x + 1 ==> power(BASE_2, y) >= 2 * power(BASE_2, x));
    FACT power_sum: \forall integer base, real x, y, z;
      (z <= x + y ==> power(base, z) <= power(base, x) * power(base, y)) &&
      (z >= x + y ==> power(base, z) >= power(base, x) * power(base, y));
*/
#endif
