/* A softmax sums to 1, and does not depend on what its exponents are counted from. */
#include "proofs/logic/algebra.h"
#include "proofs/logic/moving.h"
#include "reference/logits.h"

#define M logit_at(row, top)
#define S whole_sum(row, top)

/*@ ghost
/@ requires S > 0;
   assigns \nothing;
   ensures probability_sum(row, row.length, M, S) == 1;
@/
void softmax_sums_to_one(logits row, size_t top) {
    /@ loop invariant 0 <= k <= row.length;
       loop invariant probability_sum(row, k, M, S) == over(sum_of(row, k, M), S);
       loop assigns k;
       loop variant row.length - k;
    @/
    for (size_t k = 0; k < row.length; k++) {}
}

// Adding a number to every logit is taking it from the anchor.
/@ requires S > 0;
   assigns \nothing;
   ensures over(share(row, i, exact(anchor)), sum_of(row, row.length, exact(anchor))) ==
           over(share(row, i, M), S);
@/
void softmax_ignores_its_anchor(logits row, size_t top, size_t i, dyadic anchor) {
    /@ loop invariant 0 <= k <= row.length;
       loop invariant sum_of(row, k, exact(anchor)) ==
         moved(BASE_E, sum_of(row, k, M), M, exact(anchor));
       loop assigns k;
       loop variant row.length - k;
    @/
    for (size_t k = 0; k < row.length; k++) {}
    /@ assert share(row, i, exact(anchor)) == moved(BASE_E, share(row, i, M), M, exact(anchor)); @/
}
*/
