/* A softmax sums to 1, and does not change when a number is added to every entry. */
#include "proofs/logic/algebra.h"
#include "proofs/logic/split.h"

#include <stddef.h>

#define ARGUMENTS format_id f, uint32_t *x, format_id g, uint32_t *w, size_t n
#define M maximum(ROW, n)
#define S normalizer_of(BASE_E, ROW, n)
#define SHIFTED f, y, g, w

/*@ predicate is_shifted(integer f, uint32_t *x, uint32_t *y, integer n, real shift) =
      \forall integer i; 0 <= i < n ==> kind_of(f, y[i]) == kind_of(f, x[i]) &&
        (is_finite(f, x[i]) ==> value_of(f, y[i]) == value_of(f, x[i]) + shift);
*/

/*@ ghost
    /@ requires has_entry(ROW, n);
       assigns \nothing;
       ensures probability_sum(ROW, n, M, S) == 1;
    @/
    void softmax_sums_to_one(ARGUMENTS) {
        /@ loop invariant 0 <= k <= n;
           loop invariant total(BASE_E, ROW, k, M) >= 0;
           loop invariant has_entry(ROW, k) ==> total(BASE_E, ROW, k, M) > 0;
           loop assigns k;
           loop variant n - k;
        @/
        for (size_t k = 0; k < n; k++) {}
        /@ loop invariant 0 <= k <= n;
           loop invariant probability_sum(ROW, k, M, S) == over(total(BASE_E, ROW, k, M), S);
           loop assigns k;
           loop variant n - k;
        @/
        for (size_t k = 0; k < n; k++) {}
    }

    // Results depend on a row only through x - m and s.
    /@ requires has_entry(ROW, n);
       assigns \nothing;
       ensures \forall real shift; is_shifted(f, x, y, n, shift) ==>
         maximum(SHIFTED, n) == M + shift && normalizer_of(BASE_E, SHIFTED, n) == S;
    @/
    void softmax_ignores_a_shift(ARGUMENTS, uint32_t *y) {
        /@ loop invariant 0 <= k <= n;
           loop invariant top_of(ROW, k) < 0 ||
             (top_of(ROW, k) < k && present(ROW, top_of(ROW, k)));
           loop invariant \forall real shift; is_shifted(f, x, y, n, shift) ==>
             top_of(SHIFTED, k) == top_of(ROW, k);
           loop assigns k;
           loop variant n - k;
        @/
        for (size_t k = 0; k < n; k++) {}
        /@ assert \forall real shift; is_shifted(f, x, y, n, shift) ==>
             maximum(SHIFTED, n) == M + shift; @/
        /@ loop invariant 0 <= k <= n;
           loop invariant \forall real shift; is_shifted(f, x, y, n, shift) ==>
             total(BASE_E, SHIFTED, k, maximum(SHIFTED, n)) == total(BASE_E, ROW, k, M);
           loop assigns k;
           loop variant n - k;
        @/
        for (size_t k = 0; k < n; k++) {}
    }
*/
