/* Moving a sum from one anchor to another: what merging states rests on. */
#pragma once

#include "proofs/logic/product.h"

#ifdef OPEN_PRODUCT
#include "proofs/logic/open.h"
#else
#include "proofs/logic/closed.h"
#endif

/*@ FACT moved_nowhere: \forall integer base, real s, a; moved(base, s, a, a) == s;

    FACT moved_twice: \forall integer base, real s, a, b, c;
      moved(base, moved(base, s, a, b), b, c) == moved(base, s, a, c);

    // u is s and one more term, relative to a.
    FACT moved_step: \forall integer base, real s, w, u, x, a, b;
      (u <= s + moved(base, w, x, a) ==>
         moved(base, u, a, b) <= moved(base, s, a, b) + moved(base, w, x, b)) &&
      (u >= s + moved(base, w, x, a) ==>
         moved(base, u, a, b) >= moved(base, s, a, b) + moved(base, w, x, b));

    // u is two terms, relative to a.
    FACT moved_pair: \forall integer base, real v, w, u, x, y, a, b;
      (u <= moved(base, v, x, a) + moved(base, w, y, a) ==>
         moved(base, u, a, b) <= moved(base, v, x, b) + moved(base, w, y, b)) &&
      (u >= moved(base, v, x, a) + moved(base, w, y, a) ==>
         moved(base, u, a, b) >= moved(base, v, x, b) + moved(base, w, y, b));
*/
