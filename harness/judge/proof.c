/* Puts an output and its bound to the proved decision. */
#include "harness/judge/check.h"
#include "reference/decision.h"
#include "vectors/entries.h"

/* These cover the roundings in working out a bound, and the width of the reference's answers. A row
 * must pass check_output() as well, so they forgive a kernel nothing. */
static const double RELATIVE_SLACK = 0x1p-48, FINE_RELATIVE_SLACK = 0x1p-57;

static dyadic size_of(long double value) {
    return dyadic_of(fminl(value, 0x1p2000L));
}

static bounded_result result_at(const output_view *view, const chunk *part, size_t first,
                                size_t i) {
    const dtype *type = &dtypes[view->format];
    const double got = view->got[first + i];
    bounded_result result = {.truth = view->truth->answers[first + i],
                             .bits =
                                 dtype_widen(view->format, array_bits(view->stored, first + i))};
    /* Where a format has no infinity, or saturates, another pattern stands for it. */
    const bool is_beyond = fabs(got) == part->values.open_from &&
                           fabs(view->truth->value[first + i]) > limits_overflow(&part->values);
    if (isinf(got) || is_beyond) {
        result.bits = (got < 0 ? type->sign : 0) | type->infinity;
    }
    long double absolute = ldexpl(1, ABSOLUTE_EXPONENT(view->format) + 11) +
                           (view->truth->rest != NULL ? 2 * view->tiny : 0);
    const chunk_element one = chunk_at(part, i);
    if (one.live) {
        const double share = view->truth->rest != NULL ? FINE_RELATIVE_SLACK : RELATIVE_SLACK;
        const long double slack =
            view->is_exact ? 0 : (long double)share * one.scale * (1 + one.growth);
        const long double back = view->rebased_by > 0 ? view->rebased_by : 1;
        result.below = size_of(
            (element_below(one, one.growth, view->truth->magnitude != NULL) + slack) / back);
        result.above = size_of((element_above(one, one.growth) + slack) / back);
        result.flushes = view->subnormals != SUBNORMALS_KEEP;
        result.flushed_exponent = ilogb(flushed_below(view->format));
        absolute += one.absolute * (1 + RELATIVE_SLACK);
    }
    result.absolute = size_of(view->is_exact ? 0 : absolute);
    /* The weight of an infinite output may underflow, which makes it NaN. */
    if (!result.truth.is_real && ((view->limit.expect == EXPECT_WEIGHTED && isnan(got)) ||
                                  (view->limit.expect == EXPECT_GRADIENT && !isfinite(got)))) {
        result.bits = result.truth.bits;
    }
    return result;
}

bool check_by_proof(const output_view *view, long double factor) {
    if (!check_takes_numbers(view)) {
        return true;
    }
    const format_limits values = view_limits(view, false);
    const long double common = view->limit.common * (1 + RELATIVE_SLACK);
    const long double centre = view->rebased_by > 0 ? view->rebased_by : 1;
    bounded_result results[CHUNK_SIZE];
    chunk part;
    bool passes = true;
    for (size_t first = 0; passes && first < view->truth->count; first += CHUNK_SIZE) {
        (void)chunk_load(&part, view, &values, first, CHUNK_SIZE);
        for (size_t i = 0; i < part.count; i++) {
            results[i] = result_at(view, &part, first, i);
        }
        passes = decision_passes(results, part.count, view->format,
                                 size_of(common > 0 ? factor : centre),
                                 size_of(centre * expl(-common)), size_of(centre * expl(common)));
    }
    return passes;
}
