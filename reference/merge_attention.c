#include "reference/merge_attention.h"

#include "reference/rounding.h"

/*@ requires readable(parts);
    assigns \nothing;
    ensures \result != 0 <==> has_broken_part(parts, marker);
*/
static bool is_broken(terms parts, empty_marker marker) {
    return marker == MARKER_MINUS_INFINITY
               ? terms_are_poisoned(parts.format, parts.x, parts.length)
               : terms_contain(parts.format, parts.x, parts.length, KIND_NAN);
}

/*@ requires \valid(y) && is_precision(precision);
    requires readable(row) && has_entry(ROW_OF(row), row.length);
    assigns FIELDS(y);
    ensures rounded: \result != 0 ==> answers(y, row.format,
      exact(max) + logarithm(base, \old(total(base, ROW_OF(row), row.length, exact(max)))));
    ensures untouched: \result == 0 ==> UNTOUCHED(y, Pre);
*/
static bool attempt(answer *y, int32_t precision, log_base base, terms row, dyadic max) {
    interval result;
    terms_init_sum(&result, precision, base, row, max);
    interval_logarithm(&result, base);
    interval_move(&result, max, true);
    const bool settled = rounding_settle(y, row.format, &result);
    interval_clear(&result);
    return settled;
}

bool reference_attention_lse(answer *merged, terms parts, log_base base, empty_marker marker) {
    if (is_broken(parts, marker)) {
        rounding_special(merged, parts.format, KIND_NAN);
        return true;
    }
    const size_t top = terms_top(parts);
    if (top == parts.length) {
        rounding_special(merged, parts.format,
                         marker == MARKER_PLUS_INFINITY ? KIND_PLUS_INFINITY : KIND_MINUS_INFINITY);
        return true;
    }
    const dyadic max = encoding_decode(parts.format, parts.x[top]);
    /*@ loop invariant PRECISION_FIRST <= precision;
        loop invariant UNTOUCHED(merged, Pre);
        loop assigns precision, FIELDS(merged);
        loop variant PRECISION_CAP - precision;
    */
    for (int32_t precision = PRECISION_FIRST; precision <= PRECISION_CAP; precision *= 2) {
        if (attempt(merged, precision, base, parts, max)) {
            return true;
        }
    }
    return false;
}

bool reference_attention_output(answer *y, format_id format, attention_column column,
                                empty_marker marker) {
    if (is_broken(column.parts, marker)) {
        rounding_special(y, format, KIND_NAN);
        return true;
    }
    return attention_mean(y, format, column, KIND_FINITE);
}
