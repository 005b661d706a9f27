#include "harness/judge/check.h"

#include "harness/judge/screen.h"

/* The error of the truth as the judge holds it, which every class but `exact` is forgiven. */
static const double RESOLUTION = 0x1p-50, FINE_RESOLUTION = 0x1p-59;

/* What a margin adds to a bound: a share of the magnitude, and an absolute amount. */
typedef struct {
    double slack, tiny;
} leeway;
/* A relative error beyond this admits every finite value. */
static const double UNBOUNDED = 100;

static inline double reach_below(chunk_element one, double growth, bool cancels) {
    return element_below(one, growth, cancels) + one.absolute;
}

static inline double reach_above(chunk_element one, double growth) {
    return element_above(one, growth) + one.absolute;
}

span check_allowed(const output_view *view, size_t i, double common) {
    const format_limits values = view_limits(view, false);
    const double value = view->truth->value[i];
    chunk part;
    (void)chunk_load(&part, view, &values, i, 1);
    const chunk_element one = chunk_at(&part, 0);
    const double growth = one.growth + (1 + one.growth) * expm1(smaller(common, UNBOUNDED));
    const double below = reach_below(one, growth, view->truth->magnitude != NULL);
    const bool nonnegative = view->limit.expect == EXPECT_NONNEGATIVE && below > value;
    return (span){nonnegative ? -value : -below, reach_above(one, growth)};
}

static output_verdict fail(failure_id kind, size_t column) {
    return (output_verdict){.fails = true, .kind = kind, .column = column, .factor = NAN};
}

/* Rules that hold whatever the bound: special values, signs, and subnormals under `flush`. */
static output_verdict check_kinds(const output_view *view, const chunk *part, size_t first) {
    const expectation expect = view->limit.expect;
    const bool flushes = view->subnormals == SUBNORMALS_FLUSH && expect < EXPECT_COPY;
    const double least = expect == EXPECT_NONNEGATIVE ? 0 : -INFINITY;
    for (size_t i = first; i < first + part->count; i++) {
        const double value = view->truth->value[i];
        const double got = view->got[i];
        if (!is_live(value, part->distance[i - first])) {
            const bool nan_will_do = isnan(value) || (isinf(value) && expect == EXPECT_WEIGHTED);
            const bool any_will_do = expect == EXPECT_GRADIENT && !isfinite(value);
            if (any_will_do ? isfinite(got) : isnan(got) ? !nan_will_do : got != value) {
                return fail(FAILURE_SPECIAL, i);
            }
        } else if (isnan(got)) {
            return fail(FAILURE_SPECIAL, i);
        } else if (got < least ||
                   (flushes && got != 0 && fabs(got) < flushed_below(view->format))) {
            return fail(FAILURE_VALUE, i);
        }
    }
    return (output_verdict){0};
}

/* However wide the bound, a sum does not overflow or vanish where the true one does not. */
static output_verdict check_extremes(const output_view *view, const format_limits *values) {
    size_t largest = 0;
    bool all_zero = view->limit.expect == EXPECT_NONNEGATIVE;
    for (size_t i = 0; i < view->truth->count; i++) {
        const double value = view->truth->value[i];
        /* An infinity is left to the bound only if the truth is near that end of the range. */
        const double toward = view->got[i] < 0 ? -value : value;
        if (isinf(view->got[i]) && toward < limits_overflow(values) * (1 - 8 * values->half_ulp)) {
            return fail(FAILURE_SPECIAL, i);
        }
        all_zero = all_zero && view->got[i] == 0;
        largest = value > view->truth->value[largest] ? i : largest;
    }
    if (all_zero && view->truth->value[largest] > 4 * values->zero_half) {
        output_verdict verdict =
            fail(view->limit.common > 0 ? FAILURE_NORMALIZER : FAILURE_VALUE, largest);
        verdict.factor = 0;
        return verdict;
    }
    return (output_verdict){0};
}

static output_verdict check_limits(const output_view *view, const format_limits *values,
                                   double largest) {
    const span limits = view->limit.limits;
    const double least = fabs(limits.low) < values->zero_half
                             ? 0
                             : smaller(dtype_round(view->format, limits.low), values->open_from);
    if (least <= largest &&
        largest <= larger(dtype_round(view->format, limits.high), -values->open_from)) {
        return (output_verdict){0};
    }
    output_verdict verdict = fail(FAILURE_VALUE, 0);
    while (view->got[verdict.column] != largest) {
        verdict.column++;
    }
    verdict.is_impossible = true;
    return verdict;
}

/* Raises *used to the largest share of its bound that an element needs, and notes its column. */
VECTORIZED static void find_share(double *used, size_t *column, const chunk *part, size_t first,
                                  double common_growth, bool cancels) {
    double shares[CHUNK_SIZE];
    for (size_t i = 0; i < part->count; i++) {
        const chunk_element one = chunk_at(part, i);
        const double growth = one.growth + (1 + one.growth) * common_growth;
        const double over = one.over / reach_above(one, growth);
        const double under = one.under / reach_below(one, growth, cancels);
        shares[i] = larger(over, under);
    }
    for (size_t i = 0; i < part->count; i++) {
        if (shares[i] > *used && shares[i] < INFINITY) {
            *used = shares[i];
            *column = first + i;
        }
    }
}

/* In the class `exact` the reference's bits decide, since a double cannot tell the sides of a
 * midpoint apart. */
static bool is_golden(const output_view *view, const format_limits *values, size_t i) {
    const double got = view->got[i];
    const double golden = array_value(view->truth->rounded, i),
                 flushed = flushed_below(view->format);
    return got == golden || (isinf(got) && isnan(golden)) ||
           (got == 0 && values->zero_half == flushed && fabs(view->truth->value[i]) < flushed);
}

static inline bool is_inside(chunk_element one, leeway more, bool cancels) {
    const double extra = more.slack * one.scale + more.tiny;
    const int under_the_top = one.over <= reach_above(one, one.growth) + extra;
    const int over_the_bottom = one.under <= reach_below(one, one.growth, cancels) + extra;
    return under_the_top & over_the_bottom; /* no branch, so that it vectorizes */
}

/* Each element by itself. */
VECTORIZED static output_verdict check_each(const output_view *view, const chunk *part,
                                            size_t first, leeway more) {
    const bool cancels = view->truth->magnitude != NULL;
    const bool by_bits = view->is_exact && view->truth->rounded.data != NULL;
    int64_t suspect = by_bits;
    for (size_t i = 0; i < part->count; i++) {
        suspect |= !is_inside(chunk_at(part, i), more, cancels);
    }
    for (size_t i = 0; suspect != 0 && i < part->count; i++) {
        const chunk_element one = chunk_at(part, i);
        if (one.live && !(by_bits ? is_golden(view, &part->values, first + i)
                                  : is_inside(one, more, cancels))) {
            return fail(isinf(one.got) ? FAILURE_SPECIAL : FAILURE_VALUE, first + i);
        }
    }
    return (output_verdict){0};
}

/* One end of the common factors that explain every element so far, and the element that set it.
 * Each is held less 1, which leaves it digits enough for f64. */
typedef struct {
    double factor;
    double with_no_error; /* what it would be if that element were allowed none */
    size_t column;
} factor_end;

typedef struct {
    factor_end low, high;
} factors;

/* The common factors that would explain an element. */
static inline span factors_of(chunk_element one, leeway more) {
    const double own = one.growth + more.slack, room = larger(one.absolute + more.tiny, 0);
    /* For a truth of 0 these are infinite, or NaN, which narrows nothing. */
    return (span){((one.over - room) / one.value - own) / (1 + own),
                  (room - one.under) / one.value * (1 + own) + own};
}

VECTORIZED static void intersect(factors *fits, const chunk *part, size_t first, leeway more) {
    double lows[CHUNK_SIZE], highs[CHUNK_SIZE];
    for (size_t i = 0; i < part->count; i++) {
        const span own = factors_of(chunk_at(part, i), more);
        lows[i] = own.low;
        highs[i] = own.high;
    }
    for (size_t i = 0; i < part->count; i++) {
        if (lows[i] > fits->low.factor) {
            const chunk_element one = chunk_at(part, i);
            fits->low = (factor_end){lows[i], one.over / one.value, first + i};
        }
        if (highs[i] < fits->high.factor) {
            const chunk_element one = chunk_at(part, i);
            fits->high = (factor_end){highs[i], -one.under / one.value, first + i};
        }
    }
}

/* Of two elements that no factor explains together, blames the one that the true sum does not
 * explain, or else the one that fewer others agree with. */
static output_verdict blame(const output_view *view, const format_limits *values,
                            const factors *fits, leeway more) {
    size_t with_high_element = 0;
    size_t with_low_element = 0;
    chunk part;
    for (size_t first = 0; first < view->truth->count; first += CHUNK_SIZE) {
        const bool loaded = chunk_load(&part, view, values, first, CHUNK_SIZE);
        for (size_t i = 0; loaded && i < part.count; i++) {
            const span own = factors_of(chunk_at(&part, i), more);
            with_high_element += own.high >= fits->low.factor;
            with_low_element += own.low <= fits->high.factor;
        }
    }
    const double least = expm1(-view->limit.common), most = expm1(view->limit.common);
    const bool too_high = fits->low.factor > most;
    const bool too_low = fits->high.factor < least;
    const bool high_is_wrong =
        too_high != too_low ? too_high : with_high_element <= with_low_element;
    const size_t column = high_is_wrong ? fits->low.column : fits->high.column;
    output_verdict verdict =
        fail(isinf(view->got[column]) ? FAILURE_SPECIAL : FAILURE_SHAPE, column);
    const double factor = high_is_wrong ? fits->high.factor : fits->low.factor;
    verdict.factor = 1.0L + (too_high != too_low ? smaller(larger(factor, least), most) : factor);
    return verdict;
}

/* All elements with one common factor. */
static output_verdict check_together(const output_view *view, const format_limits *values,
                                     const factors *fits, leeway more) {
    const double common = smaller(view->limit.common, UNBOUNDED);
    output_verdict verdict = {.column = fits->low.column,
                              .factor =
                                  1.0L + larger(fits->low.factor, smaller(fits->high.factor, 0))};
    if (fits->low.factor > fits->high.factor || isinf(fits->low.factor)) {
        verdict = blame(view, values, fits, more);
    } else if (fits->low.factor > expm1(common) || fits->high.factor < expm1(-common)) {
        const factor_end *nearest = fits->low.factor > 0 ? &fits->low : &fits->high;
        verdict = fail(FAILURE_NORMALIZER, nearest->column);
        verdict.factor = 1.0L + nearest->factor;
    }
    /* The share of their two bounds that the elements at the ends need between them. */
    const double needed = fits->low.with_no_error - fits->high.with_no_error;
    const double granted = needed - (fits->low.factor - fits->high.factor);
    verdict.bound_used = needed > 0 && granted > 0 ? needed / granted : 0;
    return verdict;
}

static output_verdict check_numbers(double *largest, const output_view *view,
                                    const format_limits *values, leeway more) {
    const bound *limit = &view->limit;
    const bool bounded = limit->relative <= UNBOUNDED && isfinite(limit->absolute);
    const double common_growth = expm1(smaller(limit->common, UNBOUNDED));
    factors fits = {{-1, -1, 0}, {INFINITY, INFINITY, 0}};
    output_verdict verdict = {0};
    double used = 0;
    size_t nearest = 0;
    bool near_midpoint = false;
    chunk part;
    for (size_t first = 0; first < view->truth->count; first += CHUNK_SIZE) {
        const standing so_far = {
            more.slack, more.tiny, common_growth, {fits.low.factor, fits.high.factor}, used};
        const bool has_live = chunk_load(&part, view, values, first, CHUNK_SIZE);
        const signs seen = has_live ? screen_numbers(&so_far, view, &part) : screen_specials(&part);
        const output_verdict kinds =
            seen.has_odd_kinds ? check_kinds(view, &part, first) : (output_verdict){0};
        if (kinds.fails) {
            return kinds;
        }
        near_midpoint = near_midpoint || seen.near_midpoint;
        *largest = limit->has_limits ? larger(screen_largest(&part), *largest) : *largest;
        if (bounded && seen.uses_more && !view->is_brief) {
            find_share(&used, &nearest, &part, first, common_growth,
                       view->truth->magnitude != NULL);
        }
        if (bounded && limit->common > 0 && seen.may_fail) {
            intersect(&fits, &part, first, more);
        } else if (bounded && limit->common <= 0 && !verdict.fails &&
                   (seen.may_fail || view->is_exact)) {
            verdict = check_each(view, &part, first, more);
        }
        if (view->is_brief && (verdict.fails || fits.low.factor > fits.high.factor)) {
            return fail(FAILURE_VALUE, first);
        }
    }
    if (bounded && limit->common > 0) {
        verdict = check_together(view, values, &fits, more);
    }
    verdict.column = verdict.fails || verdict.bound_used > used ? verdict.column : nearest;
    verdict.bound_used = fmax(verdict.bound_used, used);
    verdict.near_midpoint = near_midpoint;
    return verdict;
}

static bool keeps_to_convention(const output_view *view) {
    const double *got = view->got;
    switch (view->limit.expect) {
    case EXPECT_ANY_INFINITY:
        return isinf(*got);
    case EXPECT_SOME_SPECIAL:
        while (got < view->got + view->truth->count && isfinite(*got)) {
            got++;
        }
        return got < view->got + view->truth->count;
    case EXPECT_FRACTION:
        return *got >= 0 && *got <= 1;
    case EXPECT_BELOW_INFINITY:
        return *got < INFINITY;
    case EXPECT_EMPTY_MAX:
        return *got == -INFINITY || *got == -dtype_largest(view->format) ||
               *got == -dtype_largest(view->storage);
    default:
        return true;
    }
}

/* Hardware that flushes cannot tell subnormal maxima apart. */
static bool is_flushed_copy(const output_view *view) {
    return view->limit.expect == EXPECT_COPY && view->truth->count == 1 &&
           view->subnormals == SUBNORMALS_FLUSH &&
           fmax(fabs(view->got[0]), fabs(view->truth->value[0])) < flushed_below(view->format) &&
           !isnan(view->got[0]);
}

bool check_takes_numbers(const output_view *view) {
    return view->limit.expect <= EXPECT_NEAR && view->truth->count > 0 && !is_flushed_copy(view);
}

output_verdict check_output(const output_view *view, margin_use use) {
    const bound *limit = &view->limit;
    if (!check_takes_numbers(view)) {
        return keeps_to_convention(view) ? (output_verdict){0} : fail(FAILURE_SPECIAL, 0);
    }
    const format_limits values = view_limits(view, true);
    const double resolution = view->truth->rest != NULL ? FINE_RESOLUTION : RESOLUTION;
    const double slack = (view->is_exact ? 0 : resolution) + use * view->margin;
    const leeway more = {slack, limit->expect == EXPECT_COPY ? 0 : copysign(view->tiny, slack)};
    double largest = -INFINITY;
    const output_verdict verdict = check_numbers(&largest, view, &values, more);
    output_verdict beyond = {0};
    if (!verdict.fails && !bound_is_conclusive(limit)) {
        beyond = check_extremes(view, &values);
    }
    if (!verdict.fails && !beyond.fails && limit->has_limits && !view->is_exact) {
        beyond = check_limits(view, &values, largest);
    }
    return beyond.fails ? beyond : verdict;
}
