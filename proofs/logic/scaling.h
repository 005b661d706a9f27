/* How multiples of powers of two compare. */
#pragma once

#include "proofs/logic/product.h"

#ifdef OPEN_PRODUCT
#include "proofs/logic/open.h"
#else
#include "proofs/logic/closed.h"
#endif

/*@ FACT scaled_order: \forall integer a, b, e; a < b ==> scaled(a, e) < scaled(b, e);
    FACT scaled_opposite: \forall integer a, b, e;
      (a + b <= 0 ==> scaled(a, e) + scaled(b, e) <= 0) &&
      (a + b >= 0 ==> scaled(a, e) + scaled(b, e) >= 0);
    FACT scaled_next_binade: \forall integer a, b, e, g;
      0 <= a < 2 * b && e < g ==> scaled(a, e) < scaled(b, g);
    FACT scaled_mean: \forall integer a, b, c, e, g; g < e < g + 2 ==>
      (c <= a + b ==> 2 * scaled(c, g) <= scaled(a, e) + scaled(b, e)) &&
      (c >= a + b ==> 2 * scaled(c, g) >= scaled(a, e) + scaled(b, e));
*/
