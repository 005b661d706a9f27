/* The merge of two states (m, s), in real numbers. A state with s = 0 is (-inf, 0). */
#pragma once

#include "proofs/logic/product.h"

/*@ logic real merged_max(real m1, real s1, real m2, real s2) =
      s1 == 0 ? m2 : s2 == 0 ? m1 : m1 < m2 ? m2 : m1;

    logic real merged_sum(real m1, real s1, real m2, real s2) =
      moved(BASE_E, s1, m1, merged_max(m1, s1, m2, s2)) +
      moved(BASE_E, s2, m2, merged_max(m1, s1, m2, s2));

    predicate same_state(real m1, real s1, real m2, real s2) = s1 == s2 && (s1 != 0 ==> m1 == m2);
*/

#define MERGE(...) merged_max(__VA_ARGS__), merged_sum(__VA_ARGS__)
