/* With w = base^(exponent - max), n a part's numerator and s its weight, and for any centre c,
 *
 *     mean = c + sum of (n - c * s) * w / sum of s * w.
 *
 * Precision alone cannot place a mean that is exactly a midpoint or zero, or a hair from one. So
 * each attempt takes as c the short number nearest to the last one's result, leaves out the
 * leading groups of parts whose terms cancel exactly, and sums the rest relative to the heaviest
 * of them. That sum has a definite sign, which survives as a strict end if its scale underflows. */
#include "reference/attention_mean.h"

#include "reference/rounding.h"
#include "reference/terms.h"

#ifdef __FRAMAC__
#include "proofs/theorems/deviation.h"
#endif

/*@ requires usable(sum) && is_precision(precision);
    requires is_column(column) && j < column.parts.length && present(PARTS, j);
    assigns ENDS(sum);
    ensures \forall real s; \old(holds(sum, s)) ==>
      holds(sum, s + deviation_term(column, exact(centre), exact(anchor), j));
*/
static void add_deviation(interval *sum, int32_t precision, attention_column column, size_t j,
                          dyadic centre, dyadic anchor) {
    const dyadic weight = terms_weight(column.parts, j);
    interval term;
    interval other;
    interval_init(&term, precision, encoding_decode(column.format, column.outputs[j]));
    if (column.is_normalized) {
        interval_scale(&term, weight);
    }
    /*@ assert holds(&term, numerator(column, j)); */
    interval_init(&other, precision, centre);
    interval_scale(&other, weight);
    interval_subtract(&term, &other);
    interval_clear(&other);
    terms_init_power(&other, precision, column.base,
                     encoding_decode(column.parts.format, column.parts.x[j]), anchor);
    interval_multiply(&term, &other);
    interval_add(sum, &term);
    interval_clear(&term);
    interval_clear(&other);
}

/* The sum of (n - centre * s) * base^(exponent - anchor) over the parts first .. end - 1. */
/*@ requires \valid(sum) && is_column(column) && is_precision(precision);
    requires first <= end <= column.parts.length;
    assigns WHOLE(sum);
    ensures usable: usable(sum);
    ensures value: holds(sum, DEVIATION(anchor, first, end));
*/
static void init_deviation(interval *sum, int32_t precision, attention_column column, size_t first,
                           size_t end, dyadic centre, dyadic anchor) {
    interval_init(sum, precision, (dyadic){0, 0});
    /*@ loop invariant first <= j <= end;
        loop invariant holds(sum, DEVIATION(anchor, first, j));
        loop assigns j, ENDS(sum);
        loop variant end - j;
    */
    for (size_t j = first; j < end; j++) {
        if (terms_is_present(column.parts, j)) {
            add_deviation(sum, precision, column, j, centre, anchor);
        }
    }
}

/*@ requires is_column(column) && first < column.parts.length;
    assigns \nothing;
    ensures first < \result <= column.parts.length;
*/
static size_t end_of_group(attention_column column, size_t first) {
    size_t end = first + 1;
    /*@ loop invariant first < end <= column.parts.length;
        loop assigns end;
        loop variant column.parts.length - end;
    */
    while (end < column.parts.length && column.groups[end] == column.groups[first]) {
        end++;
    }
    return end;
}

/*@ requires is_column(column) && is_precision(precision) && first < end <= column.parts.length;
    assigns \nothing;
    ensures \result != 0 ==>
      DEVIATION(max, first, column.parts.length) == DEVIATION(max, end, column.parts.length);
*/
static bool group_cancels(int32_t precision, attention_column column, size_t first, size_t end,
                          dyadic centre) /*@ ghost (dyadic max) */ {
    const dyadic zero = {0, 0};
    const dyadic anchor = encoding_decode(column.parts.format, column.parts.x[first]);
    /*@ ghost deviation_moves(column, first, end, centre, anchor, max); */
    /*@ ghost deviation_splits(column, first, end, centre, max); */
    interval sum;
    init_deviation(&sum, precision, column, first, end, centre, anchor);
    const bool cancels = interval_is_above(&sum, zero, true) && interval_is_below(&sum, zero, true);
    interval_clear(&sum);
    return cancels;
}

/*@ requires is_column(column) && is_precision(precision);
    assigns \nothing;
    ensures \result <= column.parts.length;
    ensures DEVIATION(max, \result, column.parts.length) == DEVIATION(max, 0, column.parts.length);
*/
static size_t count_cancelling_parts(int32_t precision, attention_column column,
                                     dyadic centre) /*@ ghost (dyadic max) */ {
    size_t first = 0;
    /*@ loop invariant first <= column.parts.length;
        loop invariant DEVIATION(max, first, column.parts.length) == DEVIATION(max, 0,
       column.parts.length); loop assigns first; loop variant column.parts.length - first;
    */
    while (first < column.parts.length) {
        const size_t end = end_of_group(column, first);
        if (!group_cancels(precision, column, first, end, centre) /*@ ghost (max) */) {
            break;
        }
        first = end;
    }
    return first;
}

/* The sum of (n - centre * s) * w over all parts. */
/*@ requires \valid(sum) && is_column(column) && is_precision(precision);
    assigns WHOLE(sum);
    ensures usable: usable(sum);
    ensures value: holds(sum, DEVIATION(max, 0, column.parts.length));
*/
static void init_whole_deviation(interval *sum, int32_t precision, attention_column column,
                                 dyadic centre, dyadic max) {
    const size_t first = count_cancelling_parts(precision, column, centre) /*@ ghost (max) */;
    const dyadic anchor = first < column.parts.length
                              ? encoding_decode(column.parts.format, column.parts.x[first])
                              : max;
    /*@ ghost deviation_moves(column, first, column.parts.length, centre, anchor, max); */
    interval scale;
    init_deviation(sum, precision, column, first, column.parts.length, centre, anchor);
    terms_init_power(&scale, precision, column.base, anchor, max);
    interval_multiply(sum, &scale);
    interval_clear(&scale);
}

/*@ requires \valid(mean) && is_column(column) && is_precision(precision) && has_part(column);
    assigns WHOLE(mean);
    ensures usable: usable(mean);
    ensures value: holds(mean, column_mean(column, exact(max)));
*/
static void init_mean(interval *mean, int32_t precision, attention_column column, dyadic centre,
                      dyadic max) {

    interval total;
    interval offset;
    init_whole_deviation(mean, precision, column, centre, max);
    terms_init_sum(&total, precision, column.base, column.parts, max);
    /*@ ghost deviation_recentres(column, centre, max); */
    interval_divide(mean, &total);
    interval_init(&offset, precision, centre);
    interval_add(mean, &offset);
    interval_clear(&offset);
    interval_clear(&total);
}

/*@ requires \valid(y) && \valid(centre) && \separated(y, centre);
    requires is_column(column) && is_precision(precision) && has_part(column);
    assigns FIELDS(y), *centre;
    ensures rounded: \result != 0 ==> answers(y, format, \old(column_mean(column, exact(max))));
    ensures untouched: \result == 0 ==> UNTOUCHED(y, Pre);
*/
static bool attempt(answer *y, format_id format, dyadic *centre, int32_t precision,
                    attention_column column, dyadic max) {
    interval mean;
    init_mean(&mean, precision, column, *centre, max);
    const bool settled = rounding_settle(y, format, &mean);
    *centre = interval_centre(&mean);
    interval_clear(&mean);
    return settled;
}

/*@ requires \valid(y) && is_column(column) && has_part(column);
    assigns FIELDS(y);
    ensures \result != 0 ==> answers(y, format, \old(column_mean(column, exact(max))));
*/
static bool settle_mean(answer *y, format_id format, attention_column column, dyadic max) {
    dyadic centre = {0, 0};
    /*@ loop invariant PRECISION_FIRST <= precision;
        loop invariant UNTOUCHED(y, Pre);
        loop assigns precision, FIELDS(y), centre;
        loop variant PRECISION_CAP - precision;
    */
    for (int32_t precision = PRECISION_FIRST; precision <= PRECISION_CAP; precision *= 2) {
        if (attempt(y, format, &centre, precision, column, max)) {
            return true;
        }
    }
    return false;
}

/*@ requires is_column(column);
    assigns \nothing;
    ensures \result != 0 <==> has_output(column, kind);
*/
static bool finds_output(attention_column column, value_kind kind) {
    /*@ loop invariant 0 <= j <= column.parts.length;
        loop invariant !outputs_contain(column, j, kind);
        loop assigns j;
        loop variant column.parts.length - j;
    */
    for (size_t j = 0; j < column.parts.length; j++) {
        if (terms_is_present(column.parts, j) &&
            encoding_classify(column.format, column.outputs[j]) == kind) {
            return true;
        }
    }
    return false;
}

/*@ requires is_column(column);
    assigns \nothing;
    ensures is_kind_of_mean(\result, column);
*/
static value_kind kind_of_mean(attention_column column) {
    const bool plus = finds_output(column, KIND_PLUS_INFINITY);
    const bool minus = finds_output(column, KIND_MINUS_INFINITY);
    if (finds_output(column, KIND_NAN) || (plus && minus)) {
        return KIND_NAN;
    }
    return plus ? KIND_PLUS_INFINITY : minus ? KIND_MINUS_INFINITY : KIND_FINITE;
}

bool attention_mean(answer *y, format_id format, attention_column column, value_kind empty) {
    const size_t top = terms_top(column.parts);
    const value_kind kind = top == column.parts.length ? empty : kind_of_mean(column);
    if (kind != KIND_FINITE || top == column.parts.length) {
        rounding_special(y, format, kind);
        return true;
    }
    return settle_mean(y, format, column,
                       encoding_decode(column.parts.format, column.parts.x[top]));
}
