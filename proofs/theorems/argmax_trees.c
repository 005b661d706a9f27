/* Any tree of argmax_combine, over any split of a row, gives the index that the rules name.
 * As in proofs/logic/split.h, a part is the entries whose label is in a range. */
#include "reference/argmax.h"

#define SPLIT_PARAMETERS integer f, uint64_t *x, uint64_t *label, integer n, argmax_rules rules
#define SPLIT f, x, label, n, rules

/*@ predicate wins_part(SPLIT_PARAMETERS, integer a, integer b, argmax_partial best) =
      0 <= best.index < n && a <= label[best.index] < b &&
      best.rank == rank_of(f, x[best.index], rules) &&
      \forall integer i; 0 <= i < n && a <= label[i] < b ==>
        ((rules.last_tie_wins != 0 ? i > best.index : i < best.index)
           ? rank_of(f, x[i], rules) < best.rank : rank_of(f, x[i], rules) <= best.rank);

    inductive tree_picks{L}(SPLIT_PARAMETERS, integer a, integer c, argmax_partial best) {
      case leaf{L}: \forall SPLIT_PARAMETERS, integer a, c, argmax_partial best;
        wins_part(SPLIT, a, c, best) ==> tree_picks(SPLIT, a, c, best);

      case combine{L}: \forall SPLIT_PARAMETERS, integer a, b, c, argmax_partial left, right;
        a < b < c && tree_picks(SPLIT, a, b, left) && tree_picks(SPLIT, b, c, right) ==>
        tree_picks(SPLIT, a, c, combined(left, right, rules.last_tie_wins));
    }

    lemma winners_combine: \forall SPLIT_PARAMETERS, integer a, b, c, argmax_partial left, right;
      a < b < c && wins_part(SPLIT, a, b, left) && wins_part(SPLIT, b, c, right) ==>
      wins_part(SPLIT, a, c, combined(left, right, rules.last_tie_wins));

    check lemma argmax_is_unique: \forall integer f, n, i, j, uint64_t *x, argmax_rules rules;
      is_argmax(f, x, n, rules, i) && is_argmax(f, x, n, rules, j) ==>
      i == j && x[i] == x[j];

    check lemma combining_is_commutative: \forall argmax_partial a, b, integer last;
      combined(a, b, last) == combined(b, a, last);
    check lemma combining_is_associative: \forall argmax_partial a, b, c, integer last;
      combined(combined(a, b, last), c, last) == combined(a, combined(b, c, last), last);
*/

/*@ ghost
    /@ requires leaves > 0 && \forall integer i; 0 <= i < n ==> label[i] < leaves;
       assigns \nothing;
       ensures \forall argmax_partial best;
         tree_picks(SPLIT, 0, leaves, best) ==> is_argmax(f, x, n, rules, best.index);
    @/
    void any_tree_picks_the_argmax(format_id f, uint64_t *x, uint64_t *label, size_t n,
                                   argmax_rules rules, size_t leaves) {
        /@ loop invariant 0 <= width <= leaves;
           loop invariant \forall integer a, c, argmax_partial best; a < c <= a + width &&
             tree_picks(SPLIT, a, c, best) ==> wins_part(SPLIT, a, c, best);
           loop assigns width;
           loop variant leaves - width;
        @/
        for (size_t width = 0; width < leaves; width++) {}
    }
*/
