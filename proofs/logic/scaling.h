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

#ifdef OPEN_PRODUCT
/*@ lemma doubling_steps:
      scaled(1, -126) == scaled(2, -127) == scaled(4, -128) == scaled(8, -129) == scaled(0x10, -130)
      == scaled(0x20, -131) == scaled(0x40, -132) == scaled(0x80, -133) == scaled(0x100, -134) ==
      scaled(0x200, -135) == scaled(0x400, -136) == scaled(0x800, -137) == scaled(0x1000, -138) ==
      scaled(0x2000, -139) == scaled(0x4000, -140) == scaled(0x8000, -141) == scaled(0x10000, -142)
      == scaled(0x20000, -143) == scaled(0x40000, -144) == scaled(0x80000, -145) ==
      scaled(0x100000, -146) == scaled(0x200000, -147) == scaled(0x400000, -148) ==
      scaled(0x800000, -149);
*/
#endif

/*@ FACT scaled_least_normal:
      scaled(0x80, -133) == scaled(1, -126) && scaled(0x800000, -149) == scaled(1, -126);
*/
