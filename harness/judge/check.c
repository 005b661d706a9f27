#include "harness/judge/check.h"

#include "harness/judge/screen.h"

/* The roundings of the judge's own arithmetic, which every class but `exact` is forgiven. */
static const double RESOLUTION = 0x1p-50;
/* A relative error beyond this admits every finite value. */
static const double UNBOUNDED = 100;

static inline double reach_below(chunk_element one, double growth, bool cancels) {
    return element_below(one, growth, cancels) + one.absolute;
}

static inline double reach_above(chunk_element one, double growth) {
    return element_above(one, growth) + one.absolute;
}

span check_allowed(const output_view *view, size_t i, double common) {
    const format_limits values = limits_of(view->format, false);
    const double value = view->truth->value[i];
    chunk part;
    (void)chunk_load(&part, view, &values, i, 1);
    const chunk_element one = chunk_at(&part, 0);
    const double growth = one.growth + (1 + one.growth) * expm1(smaller(common, UNBOUNDED));
    const double low = value - reach_below(one, growth, view->truth->magnitude != NULL);
    const bool nonnegative = view->limit.expect == EXPECT_NONNEGATIVE && low < 0;
    return (span){nonnegative ? 0 : low, value + reach_above(one, growth)};
}

static output_verdict fail(failure_id kind, size_t column) {
    return (output_verdict){.fails = true, .kind = kind, .column = column, .factor = NAN};
}

/* Rules that hold whatever the bound: special values, signs, and subnormals under `flush`. */
static output_verdict check_kinds(const output_view *view, const chunk *part, size_t first) {
    const expectation expect = view->limit.expect;
    const bool flushes = view->subnormals == SUBNORMALS_FLUSH && expect != EXPECT_COPY;
    const double least = expect == EXPECT_NONNEGATIVE ? 0 : -INFINITY;
    for (size_t i = first; i < first + part->count; i++) {
        const double value = view->truth->value[i];
        const double got = view->got[i];
        if (!is_live(value, part->distance[i - first])) {
            const bool nan_will_do = isnan(value) || (isinf(value) && expect == EXPECT_WEIGHTED);
            if (isnan(got) ? !nan_will_do : got != value) {
                return fail(FAILURE_SPECIAL, i);
            }
        } else if (isnan(got)) {
            return fail(FAILURE_SPECIAL, i);
        } else if (got < least || (flushes && got != 0 && fabs(got) < F32_LEAST_NORMAL)) {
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
        if (isinf(view->got[i]) && toward < values->overflow * (1 - 8 * values->half_ulp)) {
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
    const double least =
        fabs(limits.low) < values->zero_half ? 0 : dtype_round(view->format, limits.low);
    if (least <= largest && largest <= dtype_round(view->format, limits.high)) {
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
        const double over = (one.low - one.value) / reach_above(one, growth);
        const double under = (one.value - one.high) / reach_below(one, growth, cancels);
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
    return got == array_value(view->truth->rounded, i) ||
           (got == 0 && values->zero_half == F32_LEAST_NORMAL &&
            fabs(view->truth->value[i]) < F32_LEAST_NORMAL);
}

/* `slack` is relative to the magnitude. */
static inline bool is_inside(chunk_element one, double slack, bool cancels) {
    const double extra = slack * one.scale + copysign(TRUTH_TINY, slack);
    const int under_the_top = one.low - one.value <= reach_above(one, one.growth) + extra;
    const int over_the_bottom =
        one.value - one.high <= reach_below(one, one.growth, cancels) + extra;
    return under_the_top & over_the_bottom; /* no branch, so that it vectorizes */
}

/* Each element by itself. */
VECTORIZED static output_verdict check_each(const output_view *view, const chunk *part,
                                            size_t first, double slack) {
    const bool cancels = view->truth->magnitude != NULL;
    const bool by_bits = view->is_exact && view->truth->rounded.data != NULL;
    int64_t suspect = by_bits;
    for (size_t i = 0; i < part->count; i++) {
        suspect |= !is_inside(chunk_at(part, i), slack, cancels);
    }
    for (size_t i = 0; suspect != 0 && i < part->count; i++) {
        const chunk_element one = chunk_at(part, i);
        if (one.live && !(by_bits ? is_golden(view, &part->values, first + i)
                                  : is_inside(one, slack, cancels))) {
            return fail(isinf(one.got) ? FAILURE_SPECIAL : FAILURE_VALUE, first + i);
        }
    }
    return (output_verdict){0};
}

/* One end of the common factors that explain every element so far, and the element that set it. */
typedef struct {
    double factor;
    double with_no_error; /* what it would be if that element were allowed none */
    size_t column;
} factor_end;

typedef struct {
    factor_end low, high;
} factors;

/* The common factors that would explain an element. */
static inline span factors_of(chunk_element one, double slack) {
    const double spread = 1 + (one.growth + slack);
    const double per_value = 1 / (larger(one.value, TRUTH_TINY) * spread);
    return (span){(one.low - one.absolute) * per_value,
                  (one.high + one.absolute) * per_value * spread * spread};
}

VECTORIZED static void intersect(factors *fits, const chunk *part, size_t first, double slack) {
    double lows[CHUNK_SIZE], highs[CHUNK_SIZE];
    for (size_t i = 0; i < part->count; i++) {
        const span own = factors_of(chunk_at(part, i), slack);
        lows[i] = own.low;
        highs[i] = own.high;
    }
    for (size_t i = 0; i < part->count; i++) {
        if (lows[i] > fits->low.factor) {
            const chunk_element one = chunk_at(part, i);
            fits->low = (factor_end){lows[i], one.low / larger(one.value, TRUTH_TINY), first + i};
        }
        if (highs[i] < fits->high.factor) {
            const chunk_element one = chunk_at(part, i);
            fits->high =
                (factor_end){highs[i], one.high / larger(one.value, TRUTH_TINY), first + i};
        }
    }
}

/* Of two elements that no factor explains together, blames the one that the true sum does not
 * explain, or else the one that fewer others agree with. */
static output_verdict blame(const output_view *view, const format_limits *values,
                            const factors *fits, double slack) {
    size_t with_high_element = 0;
    size_t with_low_element = 0;
    chunk part;
    for (size_t first = 0; first < view->truth->count; first += CHUNK_SIZE) {
        const bool loaded = chunk_load(&part, view, values, first, CHUNK_SIZE);
        for (size_t i = 0; loaded && i < part.count; i++) {
            const span own = factors_of(chunk_at(&part, i), slack);
            with_high_element += own.high >= fits->low.factor;
            with_low_element += own.low <= fits->high.factor;
        }
    }
    const double most = exp(view->limit.common);
    const bool too_high = fits->low.factor > most;
    const bool too_low = fits->high.factor < 1 / most;
    const bool high_is_wrong =
        too_high != too_low ? too_high : with_high_element <= with_low_element;
    const size_t column = high_is_wrong ? fits->low.column : fits->high.column;
    output_verdict verdict =
        fail(isinf(view->got[column]) ? FAILURE_SPECIAL : FAILURE_SHAPE, column);
    verdict.factor = high_is_wrong ? fits->high.factor : fits->low.factor;
    if (too_high != too_low) {
        verdict.factor = smaller(larger(verdict.factor, 1 / most), most);
    }
    return verdict;
}

/* All elements with one common factor. */
static output_verdict check_together(const output_view *view, const format_limits *values,
                                     const factors *fits, double slack) {
    const double common = smaller(view->limit.common, UNBOUNDED);
    output_verdict verdict = {.column = fits->low.column,
                              .factor = larger(fits->low.factor, smaller(fits->high.factor, 1))};
    if (fits->low.factor > fits->high.factor || isinf(fits->low.factor)) {
        verdict = blame(view, values, fits, slack);
    } else if (fits->low.factor > exp(common) || fits->high.factor < exp(-common)) {
        const factor_end *nearest = fits->low.factor > 1 ? &fits->low : &fits->high;
        verdict = fail(FAILURE_NORMALIZER, nearest->column);
        verdict.factor = nearest->factor;
    }
    /* The share of their two bounds that the elements at the ends need between them. */
    const double needed = fits->low.with_no_error - fits->high.with_no_error;
    const double granted = needed - (fits->low.factor - fits->high.factor);
    verdict.bound_used = needed > 0 && granted > 0 ? needed / granted : 0;
    return verdict;
}

static output_verdict check_numbers(double *largest, const output_view *view,
                                    const format_limits *values, double slack) {
    const bound *limit = &view->limit;
    const bool bounded = limit->relative <= UNBOUNDED && isfinite(limit->absolute);
    const double common_growth = expm1(smaller(limit->common, UNBOUNDED));
    factors fits = {{0, 0, 0}, {INFINITY, INFINITY, 0}};
    output_verdict verdict = {0};
    double used = 0;
    size_t nearest = 0;
    bool near_midpoint = false;
    chunk part;
    for (size_t first = 0; first < view->truth->count; first += CHUNK_SIZE) {
        const standing so_far = {slack, common_growth, {fits.low.factor, fits.high.factor}, used};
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
            intersect(&fits, &part, first, slack);
        } else if (bounded && limit->common <= 0 && !verdict.fails &&
                   (seen.may_fail || view->is_exact)) {
            verdict = check_each(view, &part, first, slack);
        }
        if (view->is_brief && (verdict.fails || fits.low.factor > fits.high.factor)) {
            return fail(FAILURE_VALUE, first);
        }
    }
    if (bounded && limit->common > 0) {
        verdict = check_together(view, values, &fits, slack);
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
    case EXPECT_FRACTION:
        return *got >= 0 && *got <= 1;
    case EXPECT_EMPTY_MAX:
        return *got == -INFINITY || array_bits(view->stored, 0) == dtype_lowest(view->format) ||
               *got == dtype_decode(view->storage, dtype_lowest(view->storage));
    default:
        return true;
    }
}

/* Hardware that flushes cannot tell subnormal maxima apart. */
static bool is_flushed_copy(const output_view *view) {
    return view->limit.expect == EXPECT_COPY && view->subnormals == SUBNORMALS_FLUSH &&
           fabs(view->got[0]) < F32_LEAST_NORMAL && fabs(view->truth->value[0]) < F32_LEAST_NORMAL;
}

bool check_takes_numbers(const output_view *view) {
    return view->limit.expect <= EXPECT_COPY && view->truth->count > 0 && !is_flushed_copy(view);
}

output_verdict check_output(const output_view *view, margin_use use) {
    const bound *limit = &view->limit;
    if (!check_takes_numbers(view)) {
        return keeps_to_convention(view) ? (output_verdict){0} : fail(FAILURE_SPECIAL, 0);
    }
    const format_limits values = limits_of(view->format, view->subnormals != SUBNORMALS_KEEP);
    const double slack = (view->is_exact ? 0 : RESOLUTION) + use * view->margin;
    double largest = -INFINITY;
    const output_verdict verdict = check_numbers(&largest, view, &values, slack);
    output_verdict beyond = {0};
    if (!verdict.fails && !bound_is_conclusive(limit)) {
        beyond = check_extremes(view, &values);
    }
    if (!verdict.fails && !beyond.fails && limit->has_limits && !view->is_exact) {
        beyond = check_limits(view, &values, largest);
    }
    return beyond.fails ? beyond : verdict;
}
