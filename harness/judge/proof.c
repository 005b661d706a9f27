/* Puts an output and its bound to the proved decision. */
#include "harness/judge/check.h"
#include "reference/decision.h"

/* Covers the roundings in working out a bound, and the width of the reference's answers. A row must
 * pass check_output() as well, so this forgives a kernel nothing. */
static const double RELATIVE_SLACK = 0x1p-48;
static const double ABSOLUTE_SLACK = 0x1p-190;

static dyadic dyadic_of(double value) {
    int exponent;
    const double fraction = frexp(smaller(value, 0x1p900), &exponent);
    return value == 1 ? (dyadic){1, 0} : (dyadic){(int64_t)ldexp(fraction, 53), exponent - 53};
}

static bounded_result result_at(const output_view *view, const chunk *part, size_t first,
                                size_t i) {
    bounded_result result = {.truth = view->truth->answers[first + i],
                             .bits = (uint32_t)array_bits(view->stored, first + i)};
    double absolute = ABSOLUTE_SLACK;
    const chunk_element one = chunk_at(part, i);
    if (one.live) {
        const double slack = view->is_exact ? 0 : RELATIVE_SLACK * one.scale * (1 + one.growth);
        result.below =
            dyadic_of(element_below(one, one.growth, view->truth->magnitude != NULL) + slack);
        result.above = dyadic_of(element_above(one, one.growth) + slack);
        result.flushes = view->subnormals != SUBNORMALS_KEEP;
        absolute += one.absolute * (1 + RELATIVE_SLACK);
    }
    result.absolute = dyadic_of(view->is_exact ? 0 : absolute);
    /* The weight of an infinite output may underflow, which makes it NaN. */
    if (view->limit.expect == EXPECT_WEIGHTED && !result.truth.is_real &&
        isnan(view->got[first + i])) {
        result.bits = result.truth.bits;
    }
    return result;
}

bool check_by_proof(const output_view *view, double factor) {
    if (!check_takes_numbers(view)) {
        return true;
    }
    const format_limits values = limits_of(view->format, false);
    const double common = view->limit.common;
    bounded_result results[CHUNK_SIZE];
    chunk part;
    bool passes = true;
    for (size_t first = 0; passes && first < view->truth->count; first += CHUNK_SIZE) {
        (void)chunk_load(&part, view, &values, first, CHUNK_SIZE);
        for (size_t i = 0; i < part.count; i++) {
            results[i] = result_at(view, &part, first, i);
        }
        passes =
            decision_passes(results, part.count, view->format, dyadic_of(common > 0 ? factor : 1),
                            dyadic_of(exp(-common)), dyadic_of(exp(common)));
    }
    return passes;
}
