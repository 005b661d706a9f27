/* With w = base^(lse - max), and for any centre c,
 *
 *     mean = c + sum of (output - c) * w / sum of w.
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

/* More than a midpoint of any format has. */
enum { CENTRE_BITS = 30 };

/*@ requires usable(sum) && is_precision(precision);
    assigns ENDS(sum);
    ensures \forall real s; \old(holds(sum, s)) ==>
      holds(sum, s + moved(base, exact(output) - exact(centre), exact(lse), exact(anchor)));
*/
static void add_deviation(interval *sum, int32_t precision, log_base base, dyadic output,
                          dyadic centre, dyadic lse, dyadic anchor) {
    interval power;
    interval term;
    terms_init_power(&power, precision, base, lse, anchor);
    terms_init_gap(&term, precision, output, centre);
    interval_multiply(&term, &power);
    interval_add(sum, &term);
    interval_clear(&term);
    interval_clear(&power);
}

/* The sum of (output - centre) * base^(lse - anchor) over the parts first .. end - 1. */
/*@ requires \valid(sum) && is_column(column) && is_precision(precision);
    requires first <= end <= column.parts;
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
        if (encoding_classify(FORMAT_F32, column.lse[j]) == KIND_FINITE) {
            add_deviation(sum, precision, column.base,
                          encoding_decode(column.format, column.outputs[j]), centre,
                          encoding_decode(FORMAT_F32, column.lse[j]), anchor);
        }
    }
}

/*@ requires is_column(column) && first < column.parts;
    assigns \nothing;
    ensures first < \result <= column.parts;
*/
static size_t end_of_group(attention_column column, size_t first) {
    size_t end = first + 1;
    /*@ loop invariant first < end <= column.parts;
        loop assigns end;
        loop variant column.parts - end;
    */
    while (end < column.parts && column.groups[end] == column.groups[first]) {
        end++;
    }
    return end;
}

/*@ requires is_column(column) && is_precision(precision) && first < end <= column.parts;
    assigns \nothing;
    ensures \result != 0 ==>
      DEVIATION(max, first, column.parts) == DEVIATION(max, end, column.parts);
*/
static bool group_cancels(int32_t precision, attention_column column, size_t first, size_t end,
                          dyadic centre) /*@ ghost (dyadic max) */ {
    const dyadic zero = {0, 0};
    const dyadic anchor = encoding_decode(FORMAT_F32, column.lse[first]);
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
    ensures \result <= column.parts;
    ensures DEVIATION(max, \result, column.parts) == DEVIATION(max, 0, column.parts);
*/
static size_t count_cancelling_parts(int32_t precision, attention_column column,
                                     dyadic centre) /*@ ghost (dyadic max) */ {
    size_t first = 0;
    /*@ loop invariant first <= column.parts;
        loop invariant DEVIATION(max, first, column.parts) == DEVIATION(max, 0, column.parts);
        loop assigns first;
        loop variant column.parts - first;
    */
    while (first < column.parts) {
        const size_t end = end_of_group(column, first);
        if (!group_cancels(precision, column, first, end, centre) /*@ ghost (max) */) {
            break;
        }
        first = end;
    }
    return first;
}

/* The sum of (output - centre) * w over all parts. */
/*@ requires \valid(sum) && is_column(column) && is_precision(precision);
    assigns WHOLE(sum);
    ensures usable: usable(sum);
    ensures value: holds(sum, DEVIATION(max, 0, column.parts));
*/
static void init_whole_deviation(interval *sum, int32_t precision, attention_column column,
                                 dyadic centre, dyadic max) {
    const size_t first = count_cancelling_parts(precision, column, centre) /*@ ghost (max) */;
    const dyadic anchor =
        first < column.parts ? encoding_decode(FORMAT_F32, column.lse[first]) : max;
    /*@ ghost deviation_moves(column, first, column.parts, centre, anchor, max); */
    interval scale;
    init_deviation(sum, precision, column, first, column.parts, centre, anchor);
    terms_init_power(&scale, precision, column.base, anchor, max);
    interval_multiply(sum, &scale);
    interval_clear(&scale);
}

/*@ requires \valid(mean) && is_column(column) && is_precision(precision) && has_part(column);
    assigns WHOLE(mean);
    ensures usable: usable(mean);
    ensures value: holds(mean, column_mean(column, max));
*/
static void init_mean(interval *mean, int32_t precision, attention_column column, dyadic centre,
                      dyadic max) {
    const terms weights = {FORMAT_F32, column.lse, WEIGHTS_ARE_COUNTS, NULL, column.parts};
    interval total;
    interval offset;
    init_whole_deviation(mean, precision, column, centre, max);
    terms_init_sum(&total, precision, column.base, weights, max);
    /*@ ghost deviation_recentres(column, centre, max); */
    interval_divide(mean, &total);
    interval_init(&offset, precision, centre);
    interval_add(mean, &offset);
    interval_clear(&offset);
    interval_clear(&total);
}

/*@ requires usable(mean);
    assigns \nothing;
*/
static dyadic choose_centre(const interval *mean) {
    const dyadic zero = {0, 0};
    if (!interval_is_above(mean, zero, false) && !interval_is_below(mean, zero, false)) {
        return zero;
    }
    const int32_t exponent = interval_estimate_exponent(mean) - CENTRE_BITS;
    const int64_t halves = interval_estimate_multiple(mean, exponent - 1);
    return (dyadic){(halves < 0 ? halves - 1 : halves + 1) / 2, exponent};
}

/*@ requires \valid(y) && \valid(centre) && \separated(y, centre);
    requires is_column(column) && is_precision(precision) && has_part(column);
    assigns FIELDS(y), *centre;
    ensures rounded: \result != 0 ==> answers(y, column.format, \old(column_mean(column, max)));
    ensures untouched: \result == 0 ==> y->bits == \old(y->bits);
*/
static bool attempt(answer *y, dyadic *centre, int32_t precision, attention_column column,
                    dyadic max) {
    interval mean;
    init_mean(&mean, precision, column, *centre, max);
    const bool settled = rounding_settle(y, column.format, &mean);
    *centre = choose_centre(&mean);
    interval_clear(&mean);
    return settled;
}

bool attention_mean(answer *y, attention_column column, dyadic max) {
    dyadic centre = {0, 0};
    /*@ loop invariant PRECISION_FIRST <= precision;
        loop invariant y->bits == \at(y->bits, Pre);
        loop assigns precision, FIELDS(y), centre;
        loop variant PRECISION_CAP - precision;
    */
    for (int32_t precision = PRECISION_FIRST; precision <= PRECISION_CAP; precision *= 2) {
        if (attempt(y, &centre, precision, column, max)) {
            return true;
        }
    }
    return false;
}
