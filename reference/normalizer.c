#include "reference/normalizer.h"

#include "reference/fold.h"

#define ANCHOR logit_at(row, top)

/*@ requires usable(rise) && usable(peak) && \separated(rise, peak) && is_precision(precision);
    requires is_logits(row) && i < row.length && holds(peak, ANCHOR);
    assigns ENDS(rise);
    ensures \forall real r; \old(holds(rise, r)) ==>
      holds(rise, greater(r, logit_at(row, i) - ANCHOR));
*/
static void raise_to(interval *rise, int32_t precision, logits row, size_t i, size_t top,
                     const interval *peak) {
    interval gap;
    logits_init_gap(&gap, precision, row, i, top, peak);
    interval_raise(rise, &gap);
    interval_clear(&gap);
}

/* How far the maximum is above the top entry: nearly always exactly 0. */
/*@ requires \valid(rise) && usable(peak) && \separated(rise, peak) && is_precision(precision);
    requires is_logits(row) && holds(peak, ANCHOR);
    assigns WHOLE(rise);
    ensures usable: usable(rise);
    ensures value: holds(rise, peak_of(row, row.length, ANCHOR) - ANCHOR);
*/
static void init_rise(interval *rise, int32_t precision, logits row, size_t top,
                      const interval *peak) {
    interval_init(rise, precision, (dyadic){0, 0});
    /*@ loop invariant 0 <= i <= row.length && holds(peak, ANCHOR);
        loop invariant holds(rise, peak_of(row, i, ANCHOR) - ANCHOR);
        loop assigns i, ENDS(rise);
        loop variant row.length - i;
    */
    for (size_t i = 0; i < row.length; i++) {
        if (logits_count(row, i)) {
            raise_to(rise, precision, row, i, top, peak);
        }
    }
}

/*@ requires are_outputs(max, sum) && is_precision(precision);
    requires is_logits(row) && top < row.length && counts(row, top);
    assigns FIELDS(max), FIELDS(sum);
    ensures \result != 0 ==> is_normalizer(max, sum, state, row, top);
*/
static bool attempt(answer *max, answer *sum, int32_t precision, state_formats state, logits row,
                    size_t top) {
    interval peak;
    interval rise;
    interval total;
    stage_init(&peak, precision, row.stage, row.entries[top]);
    logits_init_sum(&total, precision, row, top, &peak);
    init_rise(&rise, precision, row, top, &peak);
    interval_add(&peak, &rise);
    /*@ assert holds(&peak, peak_of(row, row.length, ANCHOR)); */
    interval_power(&rise, BASE_E);
    interval_divide(&total, &rise);
    const bool settled =
        rounding_settle(max, state.max, &peak) && rounding_settle(sum, state.sum, &total);
    interval_clear(&total);
    interval_clear(&rise);
    interval_clear(&peak);
    return settled;
}

bool reference_normalizer(answer *max, answer *sum, state_formats state, logits row, size_t top) {
    const bool is_broken = logits_contain(row, KIND_NAN) || logits_contain(row, KIND_PLUS_INFINITY);
    if (is_broken || top == row.length) {
        fold_special(max, sum, state, is_broken);
        return true;
    }
    /*@ loop invariant PRECISION_FIRST <= precision;
        loop assigns precision, FIELDS(max), FIELDS(sum);
        loop variant PRECISION_CAP - precision;
    */
    for (int32_t precision = PRECISION_FIRST; precision <= PRECISION_CAP; precision *= 2) {
        if (attempt(max, sum, precision, state, row, top)) {
            return true;
        }
    }
    return false;
}
