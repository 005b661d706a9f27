/* A row is the merge of the states (x, count), so one routine serves both. */
#include "reference/merge.h"

#include "reference/fold.h"

/*@ requires are_outputs(max, sum) && readable(row);
    assigns FIELDS(max), FIELDS(sum);
    ensures \result != 0 ==> is_state_of{Pre, Post}(max, sum, state, ROW_OF(row), row.length);
*/
static bool merge_terms(answer *max, answer *sum, state_formats state, terms row) {
    const size_t top = terms_top(row);
    if (top == row.length) {
        fold_special(max, sum, state, false);
        return true;
    }
    const dyadic peak = encoding_decode(row.format, row.x[top]);
    return fold_state(max, sum, state, row, peak, peak, (dyadic){0, 0});
}

bool reference_normalizer(answer *max, answer *sum, state_formats state, format_id format,
                          const uint32_t *x, const uint32_t *counts, size_t length) {
    if (terms_are_poisoned(format, x, length)) {
        fold_special(max, sum, state, true);
        return true;
    }
    return merge_terms(max, sum, state, (terms){format, x, WEIGHTS_ARE_COUNTS, counts, length});
}

bool reference_merge(answer *max, answer *sum, state_formats state, const uint32_t *maxima,
                     const uint32_t *sums, size_t length) {
    /*@ loop invariant 0 <= i <= length;
        loop invariant \forall integer k; 0 <= k < i ==>
          !is_broken_state(state, maxima[k], sums[k]);
        loop assigns i;
        loop variant length - i;
    */
    for (size_t i = 0; i < length; i++) {
        if (fold_is_broken(state, maxima[i], sums[i])) {
            fold_special(max, sum, state, true);
            return true;
        }
    }
    return merge_terms(max, sum, state, (terms){state.max, maxima, state.sum, sums, length});
}
