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

bool reference_merge(answer *max, answer *sum, state_formats state, const uint64_t *maxima,
                     const uint64_t *sums, size_t length) {
    if (fold_has_broken(state, maxima, sums, length)) {
        fold_special(max, sum, state, true);
        return true;
    }
    return merge_terms(max, sum, state, (terms){state.max, maxima, state.sum, sums, length});
}
