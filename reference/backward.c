/*     softmax:      dx = scale * y * (dy - s),   s the sum of y * dy
 *     log_softmax:  dx = scale * (dy - e^y * s), s the sum of dy
 *
 * The sum is exact at some precision, so a result that cancels to 0 or to a midpoint is too. */
#include "reference/backward.h"

#include "reference/rounding.h"
#include "reference/signs.h"

#ifdef __FRAMAC__
#include "proofs/logic/factor.h"
#endif

/*@ requires is_backward_row(row) && i < row.length;
    assigns \nothing;
    ensures \result == y_at(row, i);
*/
static uint64_t y_of(backward_row row, size_t i) {
    return encoding_join(row.entries[i].y_high, row.entries[i].y_low);
}

/*@ requires is_backward_row(row) && i < row.length;
    assigns \nothing;
    ensures \result == dy_at(row, i);
*/
static uint64_t dy_of(backward_row row, size_t i) {
    return encoding_join(row.entries[i].dy_high, row.entries[i].dy_low);
}

/*@ requires is_backward_row(row);
    assigns \nothing;
    ensures \result != 0 <==> is_spoiled(row);
*/
static bool has_special_addend(backward_row row) {
    /*@ loop invariant 0 <= i <= row.length;
        loop invariant \forall integer k; 0 <= k < i ==> !spoils(row, k);
        loop assigns i;
        loop variant row.length - i;
    */
    for (size_t i = 0; i < row.length; i++) {
        if (encoding_classify(row.format, dy_of(row, i)) != KIND_FINITE ||
            (!row.logarithmic && encoding_classify(row.format, y_of(row, i)) != KIND_FINITE)) {
            /*@ assert spoils(row, i); */
            return true;
        }
    }
    return false;
}

/*@ requires \valid(sum) && is_precision(precision) && is_backward_row(row);
    assigns WHOLE(sum);
    ensures usable: usable(sum);
    ensures value: holds(sum, addends(row, row.length));
*/
static void init_sum(interval *sum, int32_t precision, backward_row row) {
    interval_init(sum, precision, (dyadic){0, 0});
    /*@ loop invariant 0 <= i <= row.length && holds(sum, addends(row, i));
        loop assigns i, ENDS(sum);
        loop variant row.length - i;
    */
    for (size_t i = 0; i < row.length; i++) {
        const dyadic dy = encoding_decode(row.format, dy_of(row, i));
        if (row.logarithmic) {
            interval_move(sum, dy, true);
        } else {
            signs_add_product(sum, precision, dy, encoding_decode(row.format, y_of(row, i)));
        }
    }
}

/*@ requires usable(result) && usable(sum) && \separated(result, sum) && is_precision(precision);
    assigns ENDS(result);
    ensures \forall real d, s; \old(holds(result, d) && holds(sum, s)) ==>
      holds(result, d - times(s, power(BASE_E, exact(y))));
*/
static void subtract_share(interval *result, int32_t precision, dyadic y, const interval *sum) {
    interval probability;
    interval share;
    interval_init(&probability, precision, y);
    interval_power(&probability, BASE_E);
    interval_init(&share, precision, (dyadic){0, 0});
    interval_add(&share, sum);
    /*@ assert \forall real s; \at(holds(sum, s), Pre) ==> holds(&share, s); */
    interval_multiply(&share, &probability);
    /*@ assert \forall real s; \at(holds(sum, s), Pre) ==>
          holds(&share, times(s, power(BASE_E, exact(y)))); */
    interval_subtract(result, &share);
    interval_clear(&share);
    interval_clear(&probability);
}

/*@ requires \valid(dx) && is_backward_row(row) && i < row.length && is_precision(precision);
    requires usable(sum) && holds(sum, addends(row, row.length));
    assigns FIELDS(dx);
    ensures \result != 0 ==> is_gradient(dx, format, row, i);
*/
static bool settle_entry(answer *dx, format_id format, backward_row row, size_t i,
                         const interval *sum, int32_t precision) {
    const value_kind kind = encoding_classify(row.format, y_of(row, i));
    if (kind == KIND_NAN || kind == KIND_PLUS_INFINITY) {
        rounding_special(dx, format, KIND_NAN);
        return true;
    }
    const dyadic y = encoding_decode(row.format, y_of(row, i));
    interval result;
    interval_init(&result, precision, encoding_decode(row.format, dy_of(row, i)));
    if (!row.logarithmic) {
        interval_subtract(&result, sum);
        signs_scale(&result, precision, y);
    } else if (kind == KIND_FINITE) {
        subtract_share(&result, precision, y, sum);
    }
    /*@ assert holds(&result, unscaled_gradient(row, i, addends(row, row.length))); */
    signs_scale(&result, precision, row.scale);
    const bool settled = rounding_settle(dx, format, &result);
    interval_clear(&result);
    return settled;
}

/* Answers entries from `first` on, and returns the first that needs more precision. */
/*@ requires is_backward_row(row) && \valid(dx + (0 .. row.length - 1)) && is_precision(precision);
    requires first <= row.length && are_gradients(dx, format, row, first);
    assigns dx[0 .. row.length - 1];
    ensures \result <= row.length && are_gradients(dx, format, row, \result);
*/
static size_t settle_entries(answer *dx, format_id format, backward_row row, size_t first,
                             int32_t precision) {
    interval sum;
    init_sum(&sum, precision, row);
    size_t i = first;
    /*@ loop invariant 0 <= i <= row.length && are_gradients(dx, format, row, i);
        loop assigns i, dx[0 .. row.length - 1];
        loop variant row.length - i;
    */
    while (i < row.length && settle_entry(dx + i, format, row, i, &sum, precision)) {
        i++;
    }
    interval_clear(&sum);
    return i;
}

bool reference_backward(answer *dx, format_id format, backward_row row) {
    if (has_special_addend(row)) {
        rounding_fill(dx, row.length, format, KIND_NAN);
        return true;
    }
    size_t done = 0;
    /*@ loop invariant PRECISION_FIRST <= precision;
        loop invariant done <= row.length && are_gradients(dx, format, row, done);
        loop assigns precision, done, dx[0 .. row.length - 1];
        loop variant PRECISION_CAP - precision;
    */
    for (int32_t precision = PRECISION_FIRST; precision <= PRECISION_CAP; precision *= 2) {
        done = settle_entries(dx, format, row, done, precision);
        if (done == row.length) {
            return true;
        }
    }
    return false;
}
