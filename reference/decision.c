#include "reference/decision.h"

#define LARGEST_SIGNIFICAND 0x4000000000000000UL

/* One end of what may be rounded, if the truth is `truth`. */
/*@ requires \valid(end) && exact(factor) > 0;
    assigns WHOLE(end);
    ensures usable(end);
    ensures holds(end, upper != 0
      ? times(exact(truth) + exact(reach), exact(factor)) + exact(absolute)
      : times(exact(truth) - exact(reach), exact(factor)) - exact(absolute));
*/
static void init_end(interval *end, dyadic truth, dyadic reach, dyadic factor, dyadic absolute,
                     bool upper) {
    interval_init(end, PRECISION_FIRST, truth);
    interval_move(end, reach, upper);
    interval_scale(end, factor);
    interval_move(end, absolute, upper);
}

/* The low end is taken from the highest truth that the answer allows, and the high end from the
 * lowest. */
/*@ requires exact(factor) > 0 && result.truth.significand <= LARGEST_SIGNIFICAND;
    requires exact(result.below) >= 0 && exact(result.above) >= 0 && exact(result.absolute) >= 0;
    assigns \nothing;
    ensures \forall real y; \result != 0 && is_truth(result.truth, format, y) ==>
      is_within(result, format, exact(factor), y);
*/
static bool is_in_range(bounded_result result, format_id format, dyadic factor) {
    const int64_t size = (int64_t)result.truth.significand;
    const int64_t multiple = result.truth.negative ? -size : size;
    const int64_t key = encoding_key(format, result.bits);
    interval low;
    interval high;
    init_end(&low, (dyadic){multiple + 2, result.truth.exponent}, result.below, factor,
             result.absolute, false);
    init_end(&high, (dyadic){multiple - 2, result.truth.exponent}, result.above, factor,
             result.absolute, true);
    const bool flushed = result.flushes && key == 0 &&
                         interval_is_below(&low, (dyadic){1, result.flushed_exponent}, true) &&
                         interval_is_above(&high, (dyadic){-1, result.flushed_exponent}, true);
    const bool rounded = rounding_reaches(&low, &high, format, key);
    interval_clear(&low);
    interval_clear(&high);
    return flushed || rounded;
}

/*@ requires exact(factor) > 0;
    assigns \nothing;
    ensures \result != 0 ==> is_allowed(result, format, exact(factor));
*/
static bool passes(bounded_result result, format_id format, dyadic factor) {
    if (!result.truth.is_real) {
        return encoding_classify(format, result.bits) ==
               encoding_classify(format, result.truth.bits);
    }
    if (result.below.significand < 0 || result.above.significand < 0 ||
        result.absolute.significand < 0 || result.truth.significand > LARGEST_SIGNIFICAND) {
        return false;
    }
    /* Beside a midpoint, only the reference's bits tell which way the truth itself rounds. */
    if (factor.significand == 1 && factor.exponent == 0 &&
        encoding_key(format, result.bits) == encoding_key(format, result.truth.bits)) {
        return true;
    }
    return is_in_range(result, format, factor);
}

bool decision_passes(const bounded_result *results, size_t count, format_id format, dyadic factor,
                     dyadic least, dyadic most) {
    if (factor.significand <= 0 || !dyadic_is_below(least, factor, true) ||
        !dyadic_is_below(factor, most, true)) {
        return false;
    }
    /*@ loop invariant 0 <= i <= count;
        loop invariant \forall integer k; 0 <= k < i ==>
          is_allowed(\at(results[k], Pre), format, exact(factor));
        loop assigns i;
        loop variant count - i;
    */
    for (size_t i = 0; i < count; i++) {
        if (!passes(results[i], format, factor)) {
            return false;
        }
    }
    return true;
}
