#include "reference/logsumexp.h"

#include "reference/rounding.h"
#include "reference/terms.h"

/*@ requires \valid(y) && is_precision(precision);
    requires readable(row) && has_entry(ROW_OF(row), row.length);
    assigns FIELDS(y);
    ensures rounded: \result != 0 ==> answers(y, row.format,
      exact(max) + logarithm(base, \old(total(base, ROW_OF(row), row.length, exact(max)))));
    ensures untouched: \result == 0 ==> y->bits == \old(y->bits);
*/
static bool attempt(answer *y, int32_t precision, log_base base, terms row, dyadic max) {
    interval result;
    interval offset;
    terms_init_sum(&result, precision, base, row, max);
    interval_logarithm(&result, base);
    interval_init(&offset, precision, max);
    interval_add(&result, &offset);
    const bool settled = rounding_settle(y, row.format, &result);
    interval_clear(&offset);
    interval_clear(&result);
    return settled;
}

bool logsumexp_of_finite(answer *y, log_base base, format_id format, const uint32_t *x,
                         const uint32_t *counts, size_t length, value_kind empty) {
    const terms row = {format, x, WEIGHTS_ARE_COUNTS, counts, length};
    const size_t top = terms_top(row);
    if (top == length) {
        rounding_special(y, format, empty);
        return true;
    }
    const dyadic max = encoding_decode(format, x[top]);
    /*@ loop invariant PRECISION_FIRST <= precision;
        loop invariant y->bits == \at(y->bits, Pre);
        loop assigns precision, FIELDS(y);
        loop variant PRECISION_CAP - precision;
    */
    for (int32_t precision = PRECISION_FIRST; precision <= PRECISION_CAP; precision *= 2) {
        if (attempt(y, precision, base, row, max)) {
            return true;
        }
    }
    return false;
}

bool reference_logsumexp(answer *y, format_id format, const uint32_t *x, const uint32_t *counts,
                         size_t length) {
    if (terms_contain(format, x, length, KIND_NAN)) {
        rounding_special(y, format, KIND_NAN);
        return true;
    }
    if (terms_contain(format, x, length, KIND_PLUS_INFINITY)) {
        rounding_special(y, format, KIND_PLUS_INFINITY);
        return true;
    }
    return logsumexp_of_finite(y, BASE_E, format, x, counts, length, KIND_MINUS_INFINITY);
}
