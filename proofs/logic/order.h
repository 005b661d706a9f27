/* How the operations keep order: what interval arithmetic rests on. */
#pragma once

#include "proofs/logic/growth.h"
#include "proofs/logic/product.h"

#ifdef OPEN_PRODUCT
#include "proofs/logic/open.h"
#else
#include "proofs/logic/closed.h"
#endif

/* a and b are ends of intervals around x and y. */
/*@ FACT times_below: \forall real a, b, x, y;
      a <= x && y > 0 && (a > 0 ==> b <= y) && (a < 0 ==> b >= y) ==>
      times(a, b) <= times(x, y) && (a != x || (a != 0 && b != y) ==> times(a, b) < times(x, y));
    FACT times_above: \forall real a, b, x, y;
      a >= x && y > 0 && (a > 0 ==> b >= y) && (a < 0 ==> b <= y) ==>
      times(a, b) >= times(x, y) && (a != x || (a != 0 && b != y) ==> times(a, b) > times(x, y));
    FACT over_below: \forall real a, b, x, y;
      a <= x && b > 0 && y > 0 && (a > 0 ==> b >= y) && (a < 0 ==> b <= y) ==>
      over(a, b) <= over(x, y) && (a != x || (a != 0 && b != y) ==> over(a, b) < over(x, y));
    FACT over_above: \forall real a, b, x, y;
      a >= x && b > 0 && y > 0 && (a > 0 ==> b <= y) && (a < 0 ==> b >= y) ==>
      over(a, b) >= over(x, y) && (a != x || (a != 0 && b != y) ==> over(a, b) > over(x, y));
*/
