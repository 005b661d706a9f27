#include "harness/judge/screen.h"

ALWAYS_INLINE signs screen_with(const standing *so_far, const output_view *view, const chunk *part,
                                bool has_common, bool is_plain) {
    const standing before = *so_far;
    const double least = view->limit.expect == EXPECT_NONNEGATIVE ? 0 : -INFINITY;
    const double margin = view->margin;
    const double record =
        before.used * (1 + 0x1p-30); /* equal elements are not to beat each other */
    int64_t odd = view->subnormals == SUBNORMALS_FLUSH, more = 0, may_fail = 0, near = 0;
    for (size_t i = 0; i < part->count; i++) {
        const chunk_element one = chunk_read(part, i, is_plain);
        const double over = one.over, under = one.under, gap = larger(over, under);
        const double spread = 1 + one.growth, own = one.growth + before.slack;
        const double growth = one.growth + spread * before.common_growth;
        odd |= (one.live & !(one.got >= least)) | (~one.live & (one.got != part->value[i]));
        near |= fabs(gap) <= margin * one.scale;
        more |= larger(over, under * (1 + growth)) > record * (one.scale * growth + one.absolute);
        if (has_common) {
            const double room = larger(one.absolute + before.tiny, 0);
            may_fail |= (over - room > one.value * (own + before.factors.low * (1 + own))) |
                        ((room - under) * (1 + own) < one.value * (before.factors.high - own));
        } else { /* this is less than what is_inside() allows */
            may_fail |= gap > one.scale * (one.growth * (0.99 - one.growth) + before.slack) +
                                  0.99 * one.absolute - fabs(before.tiny);
        }
    }
    return (signs){odd != 0, near != 0, more != 0, may_fail != 0};
}

VECTORIZED signs screen_numbers(const standing *so_far, const output_view *view,
                                const chunk *part) {
    if (view->limit.common <= 0) {
        return screen_with(so_far, view, part, false, false);
    }
    return part->is_plain ? screen_with(so_far, view, part, true, true)
                          : screen_with(so_far, view, part, true, false);
}

VECTORIZED signs screen_specials(const chunk *part) {
    int64_t odd = 0;
    for (size_t i = 0; i < part->count; i++) {
        const double got = part->got[i], value = part->value[i];
        odd |= (got != value) & ((isnan(got) == 0) | (isnan(value) == 0));
    }
    return (signs){.has_odd_kinds = odd != 0};
}

VECTORIZED double screen_largest(const chunk *part) {
    const double *got = part->got;
    double largest = -INFINITY;
#pragma omp simd reduction(max : largest)
    for (size_t i = 0; i < part->count; i++) {
        largest = larger(got[i], largest);
    }
    return largest;
}
