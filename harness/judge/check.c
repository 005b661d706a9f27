#include "harness/judge/check.h"

/* The roundings of the judge's own arithmetic, which every class but `exact` is forgiven. */
static const double RESOLUTION = 0x1p-50;
/* A relative error beyond this admits every finite value. */
static const double UNBOUNDED = 100;

grid grid_of(format_id format, bool flushes) {
    const dtype *type = &dtypes[format];
    const double top = ldexp(1, type->max_exponent);
    const double half_ulp = dtype_ulp(format, 1) / 2;
    const double half_least = dtype_ulp(format, 0) / 2;
    return (grid){.least_normal = ldexp(1, type->min_exponent),
                  .top_binade = top,
                  .half_ulp = half_ulp,
                  .zero_half = flushes ? larger(half_least, F32_LEAST_NORMAL) : half_least,
                  .overflow = top * (2 - half_ulp)};
}

typedef struct {
    double scale;  /* what relative errors are taken of */
    double growth; /* e^t - 1 */
    double absolute;
} allowance;

static inline allowance allowance_at(const slot_view *view, size_t i) {
    const truth_slot *truth = view->truth;
    const bound *limit = &view->limit;
    const double distance = truth->distance != NULL ? truth->distance[i] : 0;
    const double mass = truth->mass != NULL ? truth->mass[i] : 0;
    return (allowance){.scale =
                           truth->magnitude != NULL ? truth->magnitude[i] : fabs(truth->value[i]),
                       .growth = growth(limit->relative + limit->relative_per_distance *
                                                              smaller(distance, CHECK_FARTHEST)),
                       .absolute = limit->absolute + limit->absolute_per_distance * distance +
                                   limit->absolute_per_mass * mass};
}

/* How far below and above the truth a result may be before its rounding. */
static inline interval reach(const slot_view *view, allowance room) {
    const double above = room.scale * room.growth;
    const double below = view->truth->magnitude != NULL ? above : above / (1 + room.growth);
    return (interval){below + room.absolute, above + room.absolute};
}

static inline bool must_be_as_is(const truth_slot *truth, size_t i) {
    return !isfinite(truth->value[i]) || (truth->distance != NULL && isinf(truth->distance[i]));
}

interval check_allowed(const slot_view *view, size_t i, double common) {
    const double value = view->truth->value[i];
    if (must_be_as_is(view->truth, i)) {
        return (interval){value, value};
    }
    allowance room = allowance_at(view, i);
    room.growth += (1 + room.growth) * growth(common);
    const interval far = reach(view, room);
    const bool nonnegative = view->limit.expect == EXPECT_NONNEGATIVE;
    return (interval){nonnegative ? fmax(value - far.low, 0) : value - far.low, value + far.high};
}

static slot_verdict fail(failure_id kind, size_t column) {
    return (slot_verdict){.fails = true, .kind = kind, .column = column, .factor = NAN};
}

/* Rules that hold whatever the bound: special values, signs, and subnormals under `flush`. */
static slot_verdict check_kinds(const slot_view *view) {
    const expectation expect = view->limit.expect;
    const bool flushes = view->subnormals == SUBNORMALS_FLUSH && expect != EXPECT_COPY;
    const double least = expect == EXPECT_NONNEGATIVE ? 0 : -INFINITY;
    for (size_t i = 0; i < view->truth->count; i++) {
        const double value = view->truth->value[i];
        const double got = view->got[i];
        if (must_be_as_is(view->truth, i)) {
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
    return (slot_verdict){0};
}

/* However wide the bound, a sum does not overflow or vanish where the true one does not. */
static slot_verdict check_extremes(const slot_view *view, const grid *values) {
    size_t largest = 0;
    bool all_zero = view->limit.expect == EXPECT_NONNEGATIVE;
    for (size_t i = 0; i < view->truth->count; i++) {
        const double value = view->truth->value[i];
        /* Only a bound that is conclusive can explain an infinity near the top of the range. */
        if (isinf(view->got[i]) && fabs(value) < values->overflow * (1 - 8 * values->half_ulp)) {
            return fail(FAILURE_SPECIAL, i);
        }
        all_zero = all_zero && view->got[i] == 0;
        largest = value > view->truth->value[largest] ? i : largest;
    }
    if (all_zero && view->truth->value[largest] > 4 * values->zero_half) {
        slot_verdict verdict =
            fail(view->limit.common > 0 ? FAILURE_NORMALIZER : FAILURE_VALUE, largest);
        verdict.factor = 0;
        return verdict;
    }
    return (slot_verdict){0};
}

static inline interval rounding_to(const grid *values, double got) {
    if (isinf(got)) {
        return got > 0 ? (interval){values->overflow, got} : (interval){got, -values->overflow};
    }
    return grid_rounding_to(values, got);
}

static inline bool is_near_an_end(interval rounds, double value, double doubt) {
    return smaller(fabs(rounds.low - value), fabs(rounds.high - value)) <= doubt;
}

/* In the class `exact` the reference's bits decide, since a double cannot hold a hair's breadth. */
static bool is_golden(const slot_view *view, const grid *values, size_t i) {
    const double got = view->got[i];
    return got == dtype_decode(view->format, view->truth->bits[i]) ||
           (got == 0 && values->zero_half == F32_LEAST_NORMAL &&
            fabs(view->truth->value[i]) < F32_LEAST_NORMAL);
}

/* Each element by itself. `slack` is relative to the magnitude. */
static slot_verdict check_each(const slot_view *view, const grid *values, double slack) {
    slot_verdict verdict = {0};
    const bool by_bits = view->is_exact && view->truth->bits != NULL;
    for (size_t i = 0; i < view->truth->count; i++) {
        if (must_be_as_is(view->truth, i)) {
            continue;
        }
        const double value = view->truth->value[i];
        const interval rounds = rounding_to(values, view->got[i]);
        const allowance room = allowance_at(view, i);
        const interval far = reach(view, room);
        const double extra = slack * room.scale + copysign(TRUTH_TINY, slack);
        const double over = rounds.low - value;
        const double under = value - rounds.high;
        verdict.near_midpoint |= is_near_an_end(rounds, value, view->margin * room.scale);
        const double excess = larger(over, under);
        const double permitted = over > under ? far.high : far.low;
        if (permitted > 0 && excess > verdict.bound_used * permitted) {
            verdict.bound_used = excess / permitted;
        }
        const bool inside = by_bits ? is_golden(view, values, i)
                                    : over <= far.high + extra && under <= far.low + extra;
        if (!inside && !verdict.fails) {
            verdict.fails = true;
            verdict.kind = isinf(view->got[i]) ? FAILURE_SPECIAL : FAILURE_VALUE;
            verdict.column = i;
            verdict.factor = NAN;
        }
    }
    return verdict;
}

/* The common factors that would explain element `i`. */
static inline interval factors_at(const slot_view *view, const grid *values, double slack, size_t i,
                                  interval *rounds, allowance *room) {
    *rounds = rounding_to(values, view->got[i]);
    *room = allowance_at(view, i);
    const double spread = 1 + (room->growth + slack);
    const double per_value = 1 / (larger(view->truth->value[i], TRUTH_TINY) * spread);
    return (interval){(rounds->low - room->absolute) * per_value,
                      (rounds->high + room->absolute) * per_value * spread * spread};
}

/* Of two elements that no factor explains together, blames the one that fewer others agree with. */
static slot_verdict blame(const slot_view *view, const grid *values, double slack, interval fits,
                          size_t highest, size_t lowest) {
    size_t with_highest = 0;
    size_t with_lowest = 0;
    for (size_t i = 0; i < view->truth->count; i++) {
        interval rounds;
        allowance room;
        if (!must_be_as_is(view->truth, i)) {
            const interval own = factors_at(view, values, slack, i, &rounds, &room);
            with_highest += own.high >= fits.low;
            with_lowest += own.low <= fits.high;
        }
    }
    /* An element that the true normalizer explains has the benefit of the doubt. */
    const double most = exp(view->limit.common);
    const bool too_high = fits.low > most;
    const bool too_low = fits.high < 1 / most;
    const bool high_is_wrong = too_high != too_low ? too_high : with_highest <= with_lowest;
    slot_verdict verdict = fail(FAILURE_SHAPE, high_is_wrong ? highest : lowest);
    verdict.factor = high_is_wrong ? fits.high : fits.low;
    if (too_high != too_low) {
        verdict.factor = smaller(larger(verdict.factor, 1 / most), most);
    }
    return verdict;
}

/* The share of their two bounds that the elements which pin the factor down need between them. */
static double shape_used(const slot_view *view, const grid *values, double slack, interval fits,
                         size_t highest, size_t lowest) {
    interval rounds;
    allowance room;
    factors_at(view, values, slack, highest, &rounds, &room);
    const double from = rounds.low / larger(view->truth->value[highest], TRUTH_TINY);
    factors_at(view, values, slack, lowest, &rounds, &room);
    const double to = rounds.high / larger(view->truth->value[lowest], TRUTH_TINY);
    const double granted = (from - fits.low) + (fits.high - to);
    return from > to && granted > 0 ? (from - to) / granted : 0;
}

/* All elements with one common factor: an intersection of intervals. */
static slot_verdict check_together(const slot_view *view, const grid *values, double slack) {
    const truth_slot *truth = view->truth;
    const double common = smaller(view->limit.common, UNBOUNDED);
    const double common_growth = expm1(common);
    interval fits = {0, INFINITY};
    size_t highest = 0; /* the element that sets fits.low */
    size_t lowest = 0;
    double used = 0;
    bool near_midpoint = false;
    for (size_t i = 0; i < truth->count; i++) {
        if (must_be_as_is(truth, i)) {
            continue;
        }
        interval rounds;
        allowance room;
        const interval own = factors_at(view, values, slack, i, &rounds, &room);
        if (own.low > fits.low) {
            fits.low = own.low;
            highest = i;
        }
        if (own.high < fits.high) {
            fits.high = own.high;
            lowest = i;
        }
        const double value = truth->value[i];
        const double excess = larger(rounds.low - value, value - rounds.high);
        const double permitted = value * (room.growth + common_growth) + room.absolute;
        if (excess > used * permitted && permitted > 0) {
            used = excess / permitted;
        }
        near_midpoint |= is_near_an_end(rounds, value, view->margin * value);
    }
    slot_verdict verdict = {0};
    if (fits.low > fits.high || isinf(fits.low)) {
        verdict = blame(view, values, slack, fits, highest, lowest);
        verdict.kind = isinf(view->got[verdict.column]) ? FAILURE_SPECIAL : FAILURE_SHAPE;
    } else if (fits.low > 1 + common_growth || fits.high < exp(-common)) {
        verdict = fail(FAILURE_NORMALIZER, fits.low > 1 ? highest : lowest);
        verdict.factor = fits.low > 1 ? fits.low : fits.high;
    }
    verdict.near_midpoint = near_midpoint;
    verdict.bound_used = fmax(used, shape_used(view, values, slack, fits, highest, lowest));
    return verdict;
}

static bool is_marker(const slot_view *view) {
    const double got = view->got[0];
    if (view->limit.expect == EXPECT_ANY_INFINITY) {
        return isinf(got);
    }
    return got == -INFINITY || view->bits[0] == dtype_lowest(view->format) ||
           got == dtype_decode(view->storage, dtype_lowest(view->storage));
}

/* Hardware that flushes cannot tell subnormal maxima apart. */
static bool is_flushed_copy(const slot_view *view) {
    return view->limit.expect == EXPECT_COPY && view->subnormals == SUBNORMALS_FLUSH &&
           fabs(view->got[0]) < F32_LEAST_NORMAL && fabs(view->truth->value[0]) < F32_LEAST_NORMAL;
}

slot_verdict check_slot(const slot_view *view, stance doubt) {
    const bound *limit = &view->limit;
    if (limit->expect == EXPECT_NOTHING || view->truth->count == 0 || is_flushed_copy(view)) {
        return (slot_verdict){0};
    }
    if (limit->expect == EXPECT_EMPTY_MAX || limit->expect == EXPECT_ANY_INFINITY) {
        return is_marker(view) ? (slot_verdict){0} : fail(FAILURE_SPECIAL, 0);
    }
    const grid values = grid_of(view->format, view->subnormals != SUBNORMALS_KEEP);
    slot_verdict verdict = check_kinds(view);
    if (!verdict.fails && !bound_is_conclusive(limit)) {
        verdict = check_extremes(view, &values);
    }
    if (verdict.fails || limit->relative > UNBOUNDED || isinf(limit->absolute)) {
        return verdict;
    }
    const double slack = (view->is_exact ? 0 : RESOLUTION) + doubt * view->margin;
    return limit->common > 0 ? check_together(view, &values, slack)
                             : check_each(view, &values, slack);
}
