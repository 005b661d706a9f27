#include "reference/logsumexp.h"

#include "reference/rounding.h"

/*@ requires \valid(y) && is_precision(precision);
    requires is_logits(row) && top < row.length && counts(row, top);
    assigns FIELDS(y);
    ensures \result != 0 ==>
      answers(y, format, logit_at(row, top) + logarithm(BASE_E, whole_sum(row, top)));
*/
static bool attempt(answer *y, int32_t precision, format_id format, logits row, size_t top) {
    interval peak;
    interval result;
    stage_init(&peak, precision, row.stage, row.entries[top]);
    logits_init_sum(&result, precision, row, top, &peak);
    interval_logarithm(&result, BASE_E);
    interval_add(&result, &peak);
    const bool settled = rounding_settle(y, format, &result);
    interval_clear(&result);
    interval_clear(&peak);
    return settled;
}

bool reference_logsumexp(answer *y, format_id format, logits row, size_t top) {
    const bool has_nan = logits_contain(row, KIND_NAN);
    if (has_nan || logits_contain(row, KIND_PLUS_INFINITY)) {
        rounding_special(y, format, has_nan ? KIND_NAN : KIND_PLUS_INFINITY);
        return true;
    }
    if (top == row.length) {
        rounding_special(y, format, KIND_MINUS_INFINITY);
        return true;
    }
    /*@ loop invariant PRECISION_FIRST <= precision;
        loop assigns precision, FIELDS(y);
        loop variant PRECISION_CAP - precision;
    */
    for (int32_t precision = PRECISION_FIRST; precision <= PRECISION_CAP; precision *= 2) {
        if (attempt(y, precision, format, row, top)) {
            return true;
        }
    }
    return false;
}
