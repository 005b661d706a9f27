/* What the top k of a row, or of a part of it, are. Ranks order as entries do: see argmax.h. */
#pragma once

/* A part is the entries i whose part[i] is not 0. The null part is the whole row. */
#define PART_PARAMETERS integer f, uint64_t *x, uint64_t *part, integer n, argmax_rules rules
#define PART f, x, part, n, rules

/*@ predicate precedes(integer f, uint64_t *x, argmax_rules rules, integer i, integer j) =
      rank_of(f, x[i], rules) > rank_of(f, x[j], rules) ||
      (rank_of(f, x[i], rules) == rank_of(f, x[j], rules) &&
       (rules.last_tie_wins != 0 ? i > j : i < j));

    // Entry j is in the part, and comes after entry `previous`, which is -1 for none.
    predicate remains(PART_PARAMETERS, integer previous, integer j) =
      0 <= j < n && (part == \null || part[j] != 0) &&
      (previous < 0 || precedes(f, x, rules, previous, j));

    predicate is_next(PART_PARAMETERS, integer previous, integer i) =
      remains(PART, previous, i) &&
      \forall integer j; remains(PART, previous, j) ==> !precedes(f, x, rules, j, i);

    logic integer before(uint32_t *index, integer a) = a == 0 ? -1 : index[a - 1];

    // Each of `count` indices is the best that remains. There are k, unless none remains.
    predicate is_top(PART_PARAMETERS, integer k, uint32_t *index, integer count) =
      0 <= count <= k &&
      (\forall integer a; 0 <= a < count ==> is_next(PART, before(index, a), index[a])) &&
      (count < k ==> \forall integer j; !remains(PART, before(index, count), j));
*/

/*@ lemma preceding_is_transitive: \forall integer f, i, j, l, uint64_t *x, argmax_rules rules;
      precedes(f, x, rules, i, j) && precedes(f, x, rules, j, l) ==> precedes(f, x, rules, i, l);
*/
