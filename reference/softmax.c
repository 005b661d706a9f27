/* With m the row's maximum and s the sum of e^(x - m):
 *
 *     softmax = e^(x - m) / s        log_softmax = (x - m) - log s
 *
 * A rational result comes out exact, since e^0 and log 1 do. A tail too far down to change an end
 * of s still makes that end strict, which decides a result that is a hair from a midpoint. */
#include "reference/softmax.h"

#include "reference/rounding.h"
#include "reference/terms.h"

/*@ predicate is_done{In, Out}(answer *y, terms row, real m, real s, integer count, integer log) =
      \forall integer k; 0 <= k < count ==>
        is_softmax_entry{Out}(y + k, row.format, \at(row.x[k], In), m, s, log);

    logic real sum_of(terms row, dyadic max) = total(BASE_E, ROW_OF(row), row.length, exact(max));
*/

/* `normalizer` holds s, or log s. */
/*@ requires \valid(y) && usable(normalizer) && \separated(y, normalizer);
    requires is_precision(precision);
    assigns FIELDS(y);
    ensures \forall real s; \result != 0 && s > 0 &&
      \old(holds(normalizer, logarithmic != 0 ? logarithm(BASE_E, s) : s)) ==>
      is_softmax_entry(y, format, x, exact(max), s, logarithmic);
*/
static bool settle_entry(answer *y, format_id format, uint32_t x, dyadic max,
                         const interval *normalizer, int32_t precision, bool logarithmic) {
    if (encoding_classify(format, x) != KIND_FINITE) {
        rounding_special(y, format, logarithmic ? KIND_MINUS_INFINITY : KIND_FINITE);
        return true;
    }
    interval result;
    terms_init_gap(&result, precision, encoding_decode(format, x), max);
    if (logarithmic) {
        interval_subtract(&result, normalizer);
    } else {
        interval_power(&result, BASE_E);
        interval_divide(&result, normalizer);
    }
    const bool settled = rounding_settle(y, format, &result);
    interval_clear(&result);
    return settled;
}

/* Answers entries from `first` on, and returns the first that needs more precision. */
/*@ requires readable(row) && is_output_row(y, row.x, row.weights, row.length);
    requires is_precision(precision) && first <= row.length && has_entry(ROW_OF(row), row.length);
    requires is_done{Pre, Pre}(y, row, exact(max), sum_of(row, max), first, logarithmic);
    assigns y[0 .. row.length - 1];
    ensures \result <= row.length;
    ensures is_done{Pre, Post}(y, row, exact(max), \old(sum_of(row, max)), \result, logarithmic);
*/
static size_t settle_entries(answer *y, terms row, dyadic max, size_t first, int32_t precision,
                             bool logarithmic) {
    interval normalizer;
    terms_init_sum(&normalizer, precision, BASE_E, row, max);
    if (logarithmic) {
        interval_logarithm(&normalizer, BASE_E);
    }
    size_t i = first;
    /*@ loop invariant 0 <= i <= row.length;
        loop invariant
          is_done{Pre, Here}(y, row, exact(max), sum_of{Pre}(row, max), i, logarithmic);
        loop assigns i, y[0 .. row.length - 1];
        loop variant row.length - i;
    */
    while (i < row.length &&
           settle_entry(y + i, row.format, row.x[i], max, &normalizer, precision, logarithmic)) {
        i++;
    }
    interval_clear(&normalizer);
    return i;
}

/*@ requires readable(row) && is_output_row(y, row.x, row.weights, row.length);
    requires has_entry(ROW_OF(row), row.length);
    assigns y[0 .. row.length - 1];
    ensures \result != 0 ==>
      is_done{Pre, Post}(y, row, exact(max), \old(sum_of(row, max)), row.length, logarithmic);
*/
static bool settle_row(answer *y, terms row, dyadic max, bool logarithmic) {
    size_t done = 0;
    /*@ loop invariant PRECISION_FIRST <= precision;
        loop invariant done <= row.length;
        loop invariant
          is_done{Pre, Here}(y, row, exact(max), sum_of{Pre}(row, max), done, logarithmic);
        loop assigns precision, done, y[0 .. row.length - 1];
        loop variant PRECISION_CAP - precision;
    */
    for (int32_t precision = PRECISION_FIRST; precision <= PRECISION_CAP; precision *= 2) {
        /*@ assert row_is_unchanged: \forall integer k; 0 <= k < row.length ==>
              row.x[k] == \at(row.x[k], Pre) &&
              weight(row.weight_format, row.weights, k) ==
                weight{Pre}(row.weight_format, row.weights, k); */
        /*@ ghost
            /@ loop invariant 0 <= n <= row.length;
               loop invariant has_entry(ROW_OF(row), n) <==> has_entry{Pre}(ROW_OF(row), n);
               loop invariant total(BASE_E, ROW_OF(row), n, exact(max)) ==
                              total{Pre}(BASE_E, ROW_OF(row), n, exact(max));
               loop assigns n;
               loop variant row.length - n;
            @/
            for (size_t n = 0; n < row.length; n++) {}
        */
        done = settle_entries(y, row, max, done, precision, logarithmic);
        if (done == row.length) {
            return true;
        }
    }
    return false;
}

/*@ requires is_row(row.x, row.weights, row.length) && row.weight_format == FORMAT_COUNT;
    requires is_output_row(y, row.x, row.weights, row.length);
    assigns y[0 .. row.length - 1];
    ensures \result != 0 ==>
      is_softmax{Pre, Post}(y, ROW_OF(row), row.length, masked_is_zero, logarithmic);
*/
static bool normalize(answer *y, terms row, bool masked_is_zero, bool logarithmic) {
    if (terms_are_poisoned(row.format, row.x, row.length)) {
        rounding_fill(y, row.length, row.format, KIND_NAN);
        return true;
    }
    const size_t top = terms_top(row);
    if (top == row.length) {
        const value_kind zero = logarithmic ? KIND_MINUS_INFINITY : KIND_FINITE;
        rounding_fill(y, row.length, row.format, masked_is_zero ? zero : KIND_NAN);
        return true;
    }
    return settle_row(y, row, encoding_decode(row.format, row.x[top]), logarithmic);
}

bool reference_softmax(answer *y, format_id format, const uint32_t *x, const uint32_t *counts,
                       size_t length, bool masked_is_zero) {
    const terms row = {format, x, WEIGHTS_ARE_COUNTS, counts, length};
    return normalize(y, row, masked_is_zero, false);
}

bool reference_log_softmax(answer *y, format_id format, const uint32_t *x, const uint32_t *counts,
                           size_t length, bool masked_is_zero) {
    const terms row = {format, x, WEIGHTS_ARE_COUNTS, counts, length};
    return normalize(y, row, masked_is_zero, true);
}
