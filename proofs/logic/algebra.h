/* Products and quotients of sums. */
#pragma once

#include "proofs/logic/product.h"

#ifdef OPEN_PRODUCT
#include "proofs/logic/open.h"
#else
#include "proofs/logic/closed.h"
#endif

/*@ FACT moved_sum: \forall integer base, real s, t, u, a, b;
      (u <= s + t ==> moved(base, u, a, b) <= moved(base, s, a, b) + moved(base, t, a, b)) &&
      (u >= s + t ==> moved(base, u, a, b) >= moved(base, s, a, b) + moved(base, t, a, b));
    FACT times_moved: \forall integer base, real c, w, a, b;
      times(c, moved(base, w, a, b)) == moved(base, times(c, w), a, b);
    FACT times_nothing: \forall real c; times(c, 0) == 0;
    FACT times_sum: \forall real c, s, t, u;
      ((c >= 0 ? u <= s + t : u >= s + t) ==> times(c, u) <= times(c, s) + times(c, t)) &&
      ((c >= 0 ? u >= s + t : u <= s + t) ==> times(c, u) >= times(c, s) + times(c, t));
    FACT over_times: \forall real c, t; t > 0 ==> over(times(c, t), t) == c;
    FACT over_moved: \forall integer base, real s, t, a, b; t > 0 ==>
      over(moved(base, s, a, b), moved(base, t, a, b)) == over(s, t);
    FACT over_itself: \forall real t; t > 0 ==> over(t, t) == 1;
    FACT over_sum: \forall real a, b, c, t; t > 0 ==>
      (c <= a + b ==> over(c, t) <= over(a, t) + over(b, t)) &&
      (c >= a + b ==> over(c, t) >= over(a, t) + over(b, t));
*/
