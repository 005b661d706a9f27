/* Any tree of merges and flash updates, over any split of a row, gives the row's state. The row
 * may have weights, so this also covers a merge of many states at once. */
#include "proofs/logic/merge.h"
#include "proofs/logic/moving.h"
#include "proofs/logic/split.h"

#include <stddef.h>

#define ARGUMENTS format_id f, uint64_t *x, format_id g, uint64_t *w, uint64_t *label, size_t n

/*@ predicate is_part_state(SPLIT_PARAMETERS, integer n, integer a, integer b, real m, real s) =
      s == part_total(SPLIT, a, b, n, m) && s >= 0 &&
      (\forall integer i; 0 <= i < n && in_part(SPLIT, a, b, i) ==>
         s > 0 && value_of(f, x[i]) <= m) &&
      (s > 0 ==>
         \exists integer i; 0 <= i < n && in_part(SPLIT, a, b, i) && value_of(f, x[i]) == m);

    inductive tree_gives{L}(SPLIT_PARAMETERS, integer n, integer a, integer c, real m, real s) {
      case leaf{L}: \forall SPLIT_PARAMETERS, integer n, a, c, real m, s;
        is_part_state(SPLIT, n, a, c, m, s) ==> tree_gives(SPLIT, n, a, c, m, s);

      case merge{L}: \forall SPLIT_PARAMETERS, integer n, a, b, c, real m1, s1, m2, s2;
        a < b < c && tree_gives(SPLIT, n, a, b, m1, s1) && tree_gives(SPLIT, n, b, c, m2, s2) ==>
        tree_gives(SPLIT, n, a, c, MERGE(m1, s1, m2, s2));

      // The tile's own sum is not used: its entries are taken relative to the new maximum.
      case flash_update{L}: \forall SPLIT_PARAMETERS, integer n, a, b, c, real m1, s1, m2, s2;
        a < b < c && tree_gives(SPLIT, n, a, b, m1, s1) && is_part_state(SPLIT, n, b, c, m2, s2) ==>
        \let m = merged_max(m1, s1, m2, s2);
        tree_gives(SPLIT, n, a, c, m, moved(BASE_E, s1, m1, m) + part_total(SPLIT, b, c, n, m));
    }
*/

/* The assertions spell out one step of a sum: a prover would not come upon the shorter one. */
#define PART(a, b, n, m) part_total(SPLIT, a, b, n, m)
#define PART_TERM(a, b, k, m) (in_part(SPLIT, a, b, k) ? term(BASE_E, ROW, k, m) : 0)

/*@ ghost
    /@ assigns \nothing;
       ensures \forall integer a, b, c, real m; a < b < c ==>
         PART(a, c, n, m) == PART(a, b, n, m) + PART(b, c, n, m);
    @/
    void parts_add(ARGUMENTS) {
        /@ loop invariant 0 <= k <= n;
           loop invariant \forall integer a, b, c, real m; a < b < c ==>
             PART(a, c, k, m) == PART(a, b, k, m) + PART(b, c, k, m);
           loop assigns k;
           loop variant n - k;
        @/
        for (size_t k = 0; k < n; k++) {
            /@ assert \forall integer a, b, real m;
                 PART(a, b, k + 1, m) == PART(a, b, k, m) + PART_TERM(a, b, k, m); @/
        }
    }

    /@ assigns \nothing;
       ensures \forall integer a, b, real from, to;
         moved(BASE_E, PART(a, b, n, from), from, to) == PART(a, b, n, to);
    @/
    void parts_move(ARGUMENTS) {
        /@ loop invariant 0 <= k <= n;
           loop invariant \forall integer a, b, real from, to;
             moved(BASE_E, PART(a, b, k, from), from, to) == PART(a, b, k, to);
           loop assigns k;
           loop variant n - k;
        @/
        for (size_t k = 0; k < n; k++) {
            /@ assert \forall integer a, b, real m;
                 PART(a, b, k + 1, m) == PART(a, b, k, m) + PART_TERM(a, b, k, m); @/
            /@ assert \forall integer a, b, real from, to;
                 moved(BASE_E, PART(a, b, k + 1, from), from, to) ==
                 moved(BASE_E, PART(a, b, k, from), from, to) + PART_TERM(a, b, k, to); @/
        }
    }

    /@ assigns \nothing;
       ensures \forall integer a, b, c, real m1, s1, m2, s2; a < b < c &&
         is_part_state(SPLIT, n, a, b, m1, s1) && is_part_state(SPLIT, n, b, c, m2, s2) ==>
         is_part_state(SPLIT, n, a, c, MERGE(m1, s1, m2, s2));
       ensures \forall integer b, c, real m2, s2, m; is_part_state(SPLIT, n, b, c, m2, s2) ==>
         part_total(SPLIT, b, c, n, m) == moved(BASE_E, s2, m2, m);
    @/
    void part_states_merge(ARGUMENTS) {
        parts_add(SPLIT, n);
        parts_move(SPLIT, n);
    }

    /@ assigns \nothing;
       ensures \forall integer a, c, real m, s; 0 <= a < c <= leaves &&
         tree_gives(SPLIT, n, a, c, m, s) ==> is_part_state(SPLIT, n, a, c, m, s);
    @/
    void trees_give_part_states(ARGUMENTS, size_t leaves) {
        part_states_merge(SPLIT, n);
        /@ loop invariant 0 <= width <= leaves;
           loop invariant \forall integer a, c, real m, s; a < c <= a + width &&
             tree_gives(SPLIT, n, a, c, m, s) ==> is_part_state(SPLIT, n, a, c, m, s);
           loop assigns width;
           loop variant leaves - width;
        @/
        for (size_t width = 0; width < leaves; width++) {}
    }

    /@ requires \forall integer i; 0 <= i < n ==> label[i] < leaves;
       assigns \nothing;
       ensures \forall real m, s; is_part_state(SPLIT, n, 0, leaves, m, s) ==>
         same_state(m, s, maximum(ROW, n), normalizer_of(BASE_E, ROW, n));
    @/
    void the_whole_is_the_row(ARGUMENTS, size_t leaves) {
        /@ loop invariant 0 <= k <= n;
           loop invariant \forall real m; PART(0, leaves, k, m) == total(BASE_E, ROW, k, m);
           loop invariant top_of(ROW, k) < 0 ||
             (top_of(ROW, k) < k && in_part(SPLIT, 0, leaves, top_of(ROW, k)));
           loop invariant \forall real m; top_of(ROW, k) < 0 ==> total(BASE_E, ROW, k, m) == 0;
           loop invariant \forall integer i; 0 <= i < k && present(ROW, i) ==>
             top_of(ROW, k) >= 0 && value_of(f, x[i]) <= maximum(ROW, k);
           loop assigns k;
           loop variant n - k;
        @/
        for (size_t k = 0; k < n; k++) {
            /@ assert \forall integer a, b, real m;
                 PART(a, b, k + 1, m) == PART(a, b, k, m) + PART_TERM(a, b, k, m); @/
            /@ assert \forall real m; total(BASE_E, ROW, k + 1, m) ==
                 total(BASE_E, ROW, k, m) + term(BASE_E, ROW, k, m); @/
        }
    }

    /@ requires leaves > 0 && \forall integer i; 0 <= i < n ==> label[i] < leaves;
       assigns \nothing;
       ensures \forall real m, s; tree_gives(SPLIT, n, 0, leaves, m, s) ==>
         same_state(m, s, maximum(ROW, n), normalizer_of(BASE_E, ROW, n));
    @/
    void any_tree_gives_the_state_of_the_row(ARGUMENTS, size_t leaves) {
        trees_give_part_states(SPLIT, n, leaves);
        the_whole_is_the_row(SPLIT, n, leaves);
    }
*/
