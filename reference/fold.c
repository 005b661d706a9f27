#include "reference/fold.h"

bool fold_is_broken(state_formats state, uint64_t max, uint64_t sum) {
    const value_kind max_kind = encoding_classify(state.max, max);
    return max_kind == KIND_NAN || max_kind == KIND_PLUS_INFINITY ||
           encoding_classify(state.sum, sum) != KIND_FINITE || encoding_key(state.sum, sum) < 0;
}

bool fold_has_broken(state_formats state, const uint64_t *maxima, const uint64_t *sums,
                     size_t length) {
    /*@ loop invariant 0 <= i <= length;
        loop invariant \forall integer k; 0 <= k < i ==>
          !is_broken_state(state, maxima[k], sums[k]);
        loop assigns i;
        loop variant length - i;
    */
    for (size_t i = 0; i < length; i++) {
        if (fold_is_broken(state, maxima[i], sums[i])) {
            return true;
        }
    }
    return false;
}

void fold_special(answer *max, answer *sum, state_formats state, bool broken) {
    rounding_special(max, state.max, broken ? KIND_NAN : KIND_MINUS_INFINITY);
    rounding_special(sum, state.sum, broken ? KIND_NAN : KIND_FINITE);
}

/*@ requires \valid(sum) && is_precision(precision) && readable(row);
    assigns FIELDS(sum);
    ensures rounded: \result != 0 ==> answers(sum, format,
      \old(total(BASE_E, ROW_OF(row), row.length, exact(peak))) +
      moved(BASE_E, exact(old_sum), exact(old_max), exact(peak)));
    ensures untouched: \result == 0 ==> UNTOUCHED(sum, Pre);
*/
static bool attempt(answer *sum, int32_t precision, format_id format, terms row, dyadic peak,
                    dyadic old_max, dyadic old_sum) {
    interval result;
    terms_init_sum(&result, precision, BASE_E, row, peak);
    terms_add(&result, precision, BASE_E, old_sum, old_max, peak);
    const bool settled = rounding_settle(sum, format, &result);
    interval_clear(&result);
    return settled;
}

bool fold_state(answer *max, answer *sum, state_formats state, terms row, dyadic peak,
                dyadic old_max, dyadic old_sum) {
    /*@ loop invariant PRECISION_FIRST <= precision;
        loop invariant UNTOUCHED(sum, Pre);
        loop assigns precision, FIELDS(sum);
        loop variant PRECISION_CAP - precision;
    */
    for (int32_t precision = PRECISION_FIRST; precision <= PRECISION_CAP; precision *= 2) {
        if (attempt(sum, precision, state.sum, row, peak, old_max, old_sum)) {
            return rounding_exact(max, state.max, peak);
        }
    }
    return false;
}
