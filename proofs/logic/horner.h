/* The steps of Horner's rule for sums of exponentials. To name one of these predicates is to apply
 * the fact about it. */
#pragma once

#include "proofs/logic/product.h"

#ifdef OPEN_PRODUCT
#include "proofs/logic/algebra.h"
#include "proofs/logic/moving.h"

#include "proofs/logic/open.h"
#else
#include "proofs/logic/closed.h"
#endif

/*@ FACT moved_again: \forall real s, a, b;
      moved(BASE_E, moved(BASE_E, s, 0, a), a, b) == moved(BASE_E, s, 0, b);
    FACT moved_back: \forall real s, z; moved(BASE_E, moved(BASE_E, s, z, 0), 0, z) == s;
    FACT none_of_it: \forall real c; times(c, 0) == 0;

    // u is s and the term v e^z.
    predicate horner(real u, real s, real v, real z) =
      moved(BASE_E, u, 0, z) == moved(BASE_E, s, 0, z) + v;
    FACT horner_step: \forall real u, s, v, z; u == s + moved(BASE_E, v, z, 0) ==> horner(u, s, v,
   z);

    // n and t are a weighted sum and its total, with one key more than m and s.
    predicate centred(real n, real t, real m, real s, real v, real c, real z) =
      horner(n - times(c, t), m - times(c, s), v - c, z);
    FACT centred_step: \forall real n, t, m, s, v, c, z;
      n == m + moved(BASE_E, v, z, 0) && t == s + moved(BASE_E, 1, z, 0) ==>
        centred(n, t, m, s, v, c, z);

    predicate recentred(real n, real t, real c, real z) =
      over(moved(BASE_E, n - times(c, t), 0, z), moved(BASE_E, t, 0, z)) + c == over(n, t);
    FACT recentred_mean: \forall real n, t, c, z; t > 0 ==> recentred(n, t, c, z);
*/
