/* With m the logit of the top entry and s the sum of e^(z - m):
 *
 *     softmax = e^(z - m) / s        log_softmax = (z - m) - log s
 *
 * A rational result comes out exact, since e^0 and log 1 do. A tail too far down to change an end
 * of s still makes that end strict, which decides a result that is a hair from a midpoint. */
#include "reference/softmax.h"

#include "reference/rounding.h"

/* What is asked of a row that has an ordinary answer. */
typedef struct {
    scaled_format to;
    logits row;
    size_t top;
    bool logarithmic;
} question;

/*@ predicate is_question(question q) =
      is_logits(q.row) && q.top < q.row.length && counts(q.row, q.top) && exact(q.to.scale) > 0;
    logic real normalizer_for(question q) =
      q.logarithmic != 0 ? logarithm(BASE_E, whole_sum(q.row, q.top)) : whole_sum(q.row, q.top);
*/
#define IS_DONE(n) are_softmax_entries(y, q.to, q.row, n, q.top, q.logarithmic)

/*@ requires \valid(y) && is_question(q) && i < q.row.length && is_precision(precision);
    requires usable(peak) && holds(peak, logit_at(q.row, q.top));
    requires usable(normalizer) && holds(normalizer, normalizer_for(q));
    requires whole_sum(q.row, q.top) > 0;
    assigns FIELDS(y);
    ensures \result != 0 ==> is_softmax_entry(y, q.to, q.row, i, q.top, q.logarithmic);
*/
static bool settle_entry(answer *y, question q, size_t i, const interval *peak,
                         const interval *normalizer, int32_t precision) {
    if (stage_kind(q.row.stage, q.row.entries[i]) != KIND_FINITE) {
        rounding_special(y, q.to.format, q.logarithmic ? KIND_MINUS_INFINITY : KIND_FINITE);
        return true;
    }
    interval result;
    logits_init_gap(&result, precision, q.row, i, q.top, peak);
    if (q.logarithmic) {
        interval_subtract(&result, normalizer);
    } else {
        interval_power(&result, BASE_E);
        interval_scale(&result, q.to.scale);
        interval_divide(&result, normalizer);
    }
    const bool settled = rounding_settle(y, q.to.format, &result);
    interval_clear(&result);
    return settled;
}

/* Answers entries from `first` on, and returns the first that needs more precision. */
/*@ requires is_question(q) && \valid(y + (0 .. q.row.length - 1)) && is_precision(precision);
    requires first <= q.row.length && IS_DONE(first);
    assigns y[0 .. q.row.length - 1];
    ensures \result <= q.row.length && IS_DONE(\result);
*/
static size_t settle_entries(answer *y, question q, size_t first, int32_t precision) {
    interval peak;
    interval normalizer;
    stage_init(&peak, precision, q.row.stage, q.row.entries[q.top]);
    logits_init_sum(&normalizer, precision, q.row, q.top, &peak);
    if (q.logarithmic) {
        interval_logarithm(&normalizer, BASE_E);
    }
    size_t i = first;
    /*@ loop invariant 0 <= i <= q.row.length && IS_DONE(i);
        loop assigns i, y[0 .. q.row.length - 1];
        loop variant q.row.length - i;
    */
    while (i < q.row.length && settle_entry(y + i, q, i, &peak, &normalizer, precision)) {
        i++;
    }
    interval_clear(&normalizer);
    interval_clear(&peak);
    return i;
}

/*@ requires is_question(q) && \valid(y + (0 .. q.row.length - 1));
    assigns y[0 .. q.row.length - 1];
    ensures \result != 0 ==> IS_DONE(q.row.length);
*/
static bool settle_row(answer *y, question q) {
    size_t done = 0;
    /*@ loop invariant PRECISION_FIRST <= precision;
        loop invariant done <= q.row.length && IS_DONE(done);
        loop assigns precision, done, y[0 .. q.row.length - 1];
        loop variant PRECISION_CAP - precision;
    */
    for (int32_t precision = PRECISION_FIRST; precision <= PRECISION_CAP; precision *= 2) {
        done = settle_entries(y, q, done, precision);
        if (done == q.row.length) {
            return true;
        }
    }
    return false;
}

bool reference_softmax(answer *y, scaled_format to, logits row, size_t top, bool masked_is_zero,
                       bool logarithmic) {
    if (logits_contain(row, KIND_NAN) || logits_contain(row, KIND_PLUS_INFINITY)) {
        rounding_fill(y, row.length, to.format, KIND_NAN);
        return true;
    }
    if (top == row.length) {
        const value_kind zero = logarithmic ? KIND_MINUS_INFINITY : KIND_FINITE;
        rounding_fill(y, row.length, to.format, masked_is_zero ? zero : KIND_NAN);
        return true;
    }
    return settle_row(y, (question){to, row, top, logarithmic});
}
