#include "reference/logits.h"

/* A gap of up to 2^-64 is as good as none. */
enum { CLOSE_EXPONENT = -64 };

bool logits_contain(logits row, value_kind kind) {
    /*@ loop invariant 0 <= i <= row.length;
        loop invariant \forall integer k; 0 <= k < i ==> kind_at(row, k) != kind;
        loop assigns i;
        loop variant row.length - i;
    */
    for (size_t i = 0; i < row.length; i++) {
        if (stage_kind(row.stage, row.entries[i]) == kind) {
            /*@ assert kind_at(row, i) == kind; */
            return true;
        }
    }
    return false;
}

bool logits_count(logits row, size_t i) {
    return stage_kind(row.stage, row.entries[i]) == KIND_FINITE && row.entries[i].count > 0;
}

/* The gap of an entry to itself is exactly 0, which keeps a rational result exact. */
void logits_init_gap(interval *gap, int32_t precision, logits row, size_t i, size_t top,
                     const interval *peak) {
    if (i == top) {
        interval_init(gap, precision, (dyadic){0, 0});
        return;
    }
    stage_init(gap, precision, row.stage, row.entries[i]);
    interval_subtract(gap, peak);
}

void logits_init_exponential(interval *term, int32_t precision, logits row, size_t i, size_t top,
                             const interval *peak) {
    if (stage_kind(row.stage, row.entries[i]) == KIND_FINITE) {
        logits_init_gap(term, precision, row, i, top, peak);
        interval_power(term, BASE_E);
    } else {
        interval_init(term, precision, (dyadic){0, 0});
    }
}

/* 1 if entry i is above the top, -1 if it is below or close, and 0 if that is not clear. */
/*@ requires is_logits(row) && is_precision(precision) && i < row.length;
    requires usable(peak) && holds(peak, logit_at(row, top));
    assigns \nothing;
*/
static int32_t compare(logits row, size_t i, size_t top, int32_t precision, const interval *peak) {
    interval gap;
    logits_init_gap(&gap, precision, row, i, top, peak);
    const bool is_above = interval_is_above(&gap, (dyadic){0, 0}, false);
    const bool is_close = interval_is_below(&gap, (dyadic){1, CLOSE_EXPONENT}, true);
    interval_clear(&gap);
    return is_above ? 1 : is_close ? -1 : 0;
}

typedef struct {
    size_t top;
    bool is_clear;
} guess;

/*@ requires is_logits(row) && is_precision(precision) && top < row.length && counts(row, top);
    assigns \nothing;
    ensures \result.top < row.length && counts(row, \result.top);
*/
static guess guess_top(logits row, size_t top, int32_t precision) {
    bool is_clear = true;
    interval peak;
    stage_init(&peak, precision, row.stage, row.entries[top]);
    /*@ loop invariant 0 <= i <= row.length && top < row.length && counts(row, top);
        loop invariant usable(&peak) && holds(&peak, logit_at(row, top));
        loop assigns i, top, is_clear, WHOLE(&peak);
        loop variant row.length - i;
    */
    for (size_t i = 0; i < row.length; i++) {
        if (logits_count(row, i)) {
            const int32_t order = compare(row, i, top, precision, &peak);
            is_clear = is_clear && order != 0;
            if (order > 0) {
                top = i;
                interval_clear(&peak);
                stage_init(&peak, precision, row.stage, row.entries[top]);
            }
        }
    }
    interval_clear(&peak);
    return (guess){top, is_clear};
}

size_t logits_top(logits row) {
    guess best = {0, false};
    /*@ loop invariant 0 <= best.top <= row.length;
        loop invariant \forall integer k; 0 <= k < best.top ==> !counts(row, k);
        loop assigns best.top;
        loop variant row.length - best.top;
    */
    while (best.top < row.length && !logits_count(row, best.top)) {
        best.top++;
    }
    if (best.top == row.length) {
        return best.top;
    }
    /*@ loop invariant PRECISION_FIRST <= precision;
        loop invariant best.top < row.length && counts(row, best.top);
        loop assigns precision, best;
        loop variant PRECISION_CAP - precision;
    */
    for (int32_t precision = PRECISION_FIRST; !best.is_clear && precision <= PRECISION_CAP;
         precision *= 2) {
        best = guess_top(row, best.top, precision);
    }
    return best.top;
}

/*@ requires usable(sum) && usable(peak) && \separated(sum, peak) && is_precision(precision);
    requires is_logits(row) && i < row.length && counts(row, i) && holds(peak, logit_at(row, top));
    assigns ENDS(sum);
    ensures \forall real s; \old(holds(sum, s)) ==>
      holds(sum, s + share(row, i, logit_at(row, top)));
*/
static void add_share(interval *sum, int32_t precision, logits row, size_t i, size_t top,
                      const interval *peak) {
    interval power;
    interval term;
    logits_init_exponential(&power, precision, row, i, top, peak);
    interval_init(&term, precision, (dyadic){row.entries[i].count, 0});
    interval_multiply(&term, &power);
    interval_add(sum, &term);
    interval_clear(&term);
    interval_clear(&power);
}

void logits_init_sum(interval *sum, int32_t precision, logits row, size_t top,
                     const interval *peak) {
    interval_init(sum, precision, (dyadic){0, 0});
    /*@ loop invariant 0 <= i <= row.length && holds(peak, logit_at(row, top));
        loop invariant holds(sum, sum_of(row, i, logit_at(row, top)));
        loop invariant sum_of(row, i, logit_at(row, top)) >= 0;
        loop invariant top < i ==> sum_of(row, i, logit_at(row, top)) > 0;
        loop assigns i, ENDS(sum);
        loop variant row.length - i;
    */
    for (size_t i = 0; i < row.length; i++) {
        if (logits_count(row, i)) {
            add_share(sum, precision, row, i, top, peak);
        }
    }
}
