/* Merging is commutative and associative, and the empty state is its identity. */
#include "proofs/logic/merge.h"
#include "proofs/logic/moving.h"
#include "proofs/logic/row.h"

/*@ check lemma merge_has_identity: \forall real m, s, any;
      same_state(MERGE(m, s, any, 0), m, s) && same_state(MERGE(any, 0, m, s), m, s);

    check lemma merge_is_commutative: \forall real m1, s1, m2, s2;
      same_state(MERGE(m1, s1, m2, s2), MERGE(m2, s2, m1, s1));

    lemma merge_keeps_mass: \forall real m1, s1, m2, s2, anchor;
      moved(BASE_E, merged_sum(m1, s1, m2, s2), merged_max(m1, s1, m2, s2), anchor) ==
      moved(BASE_E, s1, m1, anchor) + moved(BASE_E, s2, m2, anchor);

    lemma merge_keeps_filling: \forall real m1, s1, m2, s2; s1 >= 0 && s2 >= 0 ==>
      (s1 == 0 && s2 == 0 ? merged_sum(m1, s1, m2, s2) == 0 : merged_sum(m1, s1, m2, s2) > 0);

    check lemma merge_is_associative: \forall real m1, s1, m2, s2, m3, s3;
      s1 >= 0 && s2 >= 0 && s3 >= 0 ==>
      same_state(MERGE(MERGE(m1, s1, m2, s2), m3, s3), MERGE(m1, s1, MERGE(m2, s2, m3, s3)));
*/

#define STATE(i) value_of(f, x[i]), (present(ROW, i) ? weight(g, w, i) : 0)

/* This merge is the one that reference_merge is proved to round. */
/*@ ghost
    /@ assigns \nothing;
       ensures same_state(maximum(ROW, 2), normalizer_of(BASE_E, ROW, 2),
                          MERGE(STATE(0), STATE(1)));
    @/
    void merge_is_the_state_of_two(format_id f, uint64_t *x, format_id g, uint64_t *w) {
        /@ assert top_of(ROW, 1) == higher(ROW, top_of(ROW, 0), 0); @/
        /@ assert total(BASE_E, ROW, 1, maximum(ROW, 2)) ==
             total(BASE_E, ROW, 0, maximum(ROW, 2)) + term(BASE_E, ROW, 0, maximum(ROW, 2)); @/
    }
*/
