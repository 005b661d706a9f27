#include "harness/judge/arithmetic.h"

#include <math.h>

enum { REDUCTION_DEPTH = 32 };

/* In units of u. A documented error of k ULPs counts from the correctly rounded result, which makes
 * it (2k + 1)u from the true one; the second decimal pays for taking its logarithm. */
static const double FULL_PER_DISTANCE = 3.35;      /* x-m: 1. __expf: 1.173 ULPs */
static const double FULL_FUNCTION = 5.01;          /* expf, exp2f, fast division: 2 ULPs */
static const double FULL_LOGARITHM = 7.01;         /* __logf: 3 ULPs */
static const double FULL_LOGARITHM_NEAR_ONE = 6.1; /* __logf on [0.5, 2]: 2^-21.41 */
static const double HALF_PER_DISTANCE = 2.5;       /* x-m, log2(e) and their product */
static const double HALF_FUNCTION = 2.25;          /* ex2.approx.f16: 2^-9.9; others: 1 ULP */
/* Metal's fast exp: 3 + floor(|2x|) ULPs, so 211 of the subnormals where it underflows. */
static const double METAL_PER_DISTANCE = 5.01;
static const double METAL_FUNCTION = 7.01;
static const double METAL_UNDERFLOW = 212;

/* Adds the errors of f32 or f64 arithmetic whose smallest subnormal is `least`. */
static void add_full_precision(arithmetic *steps, double u, double least) {
    steps->rounding += u;
    steps->per_distance += FULL_PER_DISTANCE * u;
    steps->exponential += FULL_FUNCTION * u;
    steps->division += FULL_FUNCTION * u;
    steps->logarithm += FULL_LOGARITHM * u;
    steps->logarithm_near_one += FULL_LOGARITHM_NEAR_ONE * u;
    steps->exponential_underflow += FULL_FUNCTION / 2 * least;
    steps->rounding_underflow += least / 2;
}

/* Adds those of doing every step in a 16-bit format, perhaps by way of f32. */
static void add_half_precision(arithmetic *steps, double u, double least) {
    steps->rounding += u;
    steps->per_distance += HALF_PER_DISTANCE * u;
    steps->exponential += HALF_FUNCTION * u;
    steps->division += HALF_FUNCTION * u;
    steps->logarithm += HALF_FUNCTION * u;
    steps->exponential_underflow += HALF_FUNCTION / 2 * least;
    steps->rounding_underflow += least / 2;
    steps->reciprocal_underflow += HALF_FUNCTION / 2 * least;
}

static double unit_roundoff(format_id format) {
    return dtype_ulp(format, 1) / 2;
}

half_format arithmetic_half(const signature *kind) {
    const format_id formats[] = {kind->format, signature_format_by(kind, AS_OUTPUT),
                                 signature_format_by(kind, AS_KEYS)};
    half_format worst = {0, 0, INFINITY};
    for (size_t i = 0; i < 3 && !truth_is_fine(kind); i++) {
        if (dtypes[formats[i]].bytes == 2) {
            worst = (half_format){fmax(worst.u, unit_roundoff(formats[i])),
                                  fmax(worst.least, dtype_ulp(formats[i], 0)),
                                  fmin(worst.largest, dtype_largest(formats[i]))};
        }
    }
    return worst;
}

arithmetic arithmetic_of(accuracy_id accuracy, const contract *claim, size_t chain_steps) {
    arithmetic steps = {.claim = claim, .chain_steps = chain_steps, .largest = DBL_MAX};
    const bool is_f64 = truth_is_fine(&claim->kind);
    const half_format half = arithmetic_half(&claim->kind);
    const bool is_half = half.u > 0;
    if (accuracy >= (is_f64 ? ACCURACY_WIDE : ACCURACY_PRECISE)) {
        const format_id format = is_f64 ? FORMAT_F64 : FORMAT_F32;
        /* A double cannot hold half of its own least subnormal. */
        const double least = dtype_ulp(format, 0) * (is_f64 ? 2 : 1);
        add_full_precision(&steps, unit_roundoff(format), least);
        if (claim->metal_exp) {
            steps.per_distance = METAL_PER_DISTANCE * steps.rounding;
            steps.exponential = METAL_FUNCTION * steps.rounding;
            steps.exponential_underflow = METAL_UNDERFLOW * least;
        }
        if (claim->kind.convention[CONVENTION_SUBNORMALS] != SUBNORMALS_KEEP) {
            steps.flushing = flushed_below(format);
        }
        steps.largest = dtype_largest(format);
    } else if (accuracy == ACCURACY_WIDE) {
        add_full_precision(&steps, 0x1p-53, 0); /* f64 underflows far below every format */
    }
    steps.full_unit = steps.rounding;
    const arithmetic full = steps;
    if (is_half && accuracy == ACCURACY_STAGED) {
        steps.staging = half.u;
        steps.staging_underflow = half.least / 2;
    }
    if (is_half && accuracy >= ACCURACY_MIXED) {
        add_half_precision(&steps, half.u, half.least);
        steps.narrowing = accuracy == ACCURACY_MIXED ? half.u : 0;
        steps.half_unit = half.u;
        steps.largest = half.largest;
    }
    const arithmetic *summing = accuracy == ACCURACY_NATIVE ? &steps : &full;
    steps.step = claim->two_pass ? summing->rounding : summing->exponential + 2 * summing->rounding;
    steps.addition = summing->rounding;
    steps.exact_terms = 1 / (is_half && accuracy >= ACCURACY_STAGED ? half.u : full.rounding);
    steps.exact_sums = accuracy == ACCURACY_NATIVE ? steps.exact_terms : 1 / full.rounding;
    steps.epsilon = accuracy == ACCURACY_EXACT ? 0 : claim->epsilon;
    /* x and m are each rounded after scaling, in the term and again in its rescaling. */
    steps.per_maximum = claim->prescaled ? 4 * steps.rounding : 0;
    return steps;
}

logit_errors arithmetic_logits(const arithmetic *steps, const row_facts *facts) {
    const stage_facts *stage = &facts->stage;
    const double u = steps->full_unit, h = steps->half_unit;
    const double near = u * stage->full.near + h * stage->half.near;
    const double middle = u * stage->full.middle + h * stage->half.middle;
    const double far = u * stage->full.far + h * stage->half.far;
    const operation *op = steps->claim->kind.op;
    /* A logit that overflows downwards does no harm, unless it is an output or could be the
     * maximum. */
    const bool is_low_harmful =
        operation_has(op, OP_LOGARITHM | OP_ELEMENTS) || facts->maximum < -steps->largest / 2;
    const bool overflows =
        stage->highest > steps->largest || (stage->lowest < -steps->largest && is_low_harmful);
    if (overflows || far > 0.5 ||
        fmax(near, middle) > (truth_is_fine(&steps->claim->kind) ? 0.5 : LARGEST_NEAR_ERROR)) {
        return (logit_errors){.is_unbounded = true};
    }
    if (near == 0 && middle == 0) {
        return (logit_errors){0};
    }
    /* e^t lies below its chord, so the mean of the errors serves. */
    const double mean =
        (u * stage->full.mean + h * stage->half.mean) * (near > 0 ? expm1(near) / near : 1);
    const double others =
        (double)facts->length * exp(-stage->middle_distance) * expm1(middle) / facts->sum;
    return (logit_errors){log1p(mean + others), fmax(near, middle - stage->middle_distance), false};
}

double arithmetic_late_scale(const arithmetic *steps, const row_facts *facts) {
    return facts->stage.has_odd_scale ? steps->rounding : 0;
}

double arithmetic_shift(const arithmetic *steps, const row_facts *facts) {
    const contract *claim = steps->claim;
    /* Where e^magnitude is finite, any fixed value in the range serves as well as the maximum. */
    const bool may_be_fixed = claim->kind.op->maximum == 0 && claim->kind.magnitude > 0 &&
                              claim->kind.magnitude < log(steps->largest);
    const double fixed = may_be_fixed ? claim->kind.magnitude + fabs(facts->maximum) : 0;
    return steps->rounding > 0 ? fmax(2 * claim->max_slack, fixed) : 0;
}

double arithmetic_depth(const arithmetic *steps, const row_facts *facts) {
    const double calls = fmax((double)steps->chain_steps, 1);
    const double serial = ceil((double)facts->length / (double)steps->claim->lanes);
    const double others = facts->live > 0 ? (double)(facts->live - 1) : 0;
    return fmin(calls * REDUCTION_DEPTH + serial, others);
}

double arithmetic_farthest(const signature *kind) {
    return truth_is_fine(kind) ? 760 : 110;
}

/* e^0 is 1, unless the exponential is Metal's, or x and m are scaled apart. And equal logits must
 * come out equal, and be what is subtracted. */
static bool exponentiates_zero_exactly(const arithmetic *steps, const row_facts *facts) {
    return !steps->claim->metal_exp && (!steps->claim->prescaled || facts->maximum == 0) &&
           arithmetic_logits(steps, facts).near == 0 && arithmetic_shift(steps, facts) == 0;
}

/* Where the kernel subtracts more than the maximum, what it loses to underflow counts for more. */
static double magnified(const arithmetic *steps) {
    return steps->claim->max_slack > 0 ? exp(steps->claim->max_slack) : 1;
}

static error_bound any_term(const arithmetic *steps, const row_facts *facts) {
    /* e^(x-m) may be the product of e^(x-local) and e^(local-m). */
    return (error_bound){.relative = 2 * steps->exponential + steps->rounding + steps->staging +
                                     steps->per_maximum * fabs(facts->maximum) +
                                     steps->per_distance * arithmetic_shift(steps, facts),
                         .absolute = (2 * steps->exponential_underflow + steps->rounding_underflow +
                                      steps->staging_underflow) *
                                     magnified(steps)};
}

error_bound arithmetic_term(const arithmetic *steps, const row_facts *facts) {
    return facts->grain > 0 && exponentiates_zero_exactly(steps, facts) ? (error_bound){0}
                                                                        : any_term(steps, facts);
}

/* Every partial sum is a whole number of grains, so it is exact if the last one is. */
static bool sums_exactly(const arithmetic *steps, const row_facts *facts, double most_grains) {
    const bool has_weights = facts->grain != 1 || facts->weight != (double)facts->live;
    const double most = has_weights ? fmin(most_grains, steps->exact_terms) : most_grains;
    /* Weights must also stay in the normal range of every format. */
    return facts->grain >= 0x1p-14 && facts->weight <= most * facts->grain &&
           (!has_weights || facts->weight <= 0x1p15) && steps->chain_steps == 0 &&
           exponentiates_zero_exactly(steps, facts);
}

error_bound arithmetic_sum(const arithmetic *steps, const row_facts *facts, double depth) {
    error_bound once = any_term(steps, facts);
    once.absolute =
        facts->weight * (once.absolute + steps->flushing * magnified(steps)) +
        2 * (double)facts->live * (steps->rounding_underflow + steps->flushing) * magnified(steps);
    /* Weighted by the terms, the distances amount to log(weight / sum) at most. */
    double growth = (steps->per_distance + arithmetic_late_scale(steps, facts)) *
                        fmax(log(facts->weight / facts->sum), 0) +
                    depth * steps->step + arithmetic_logits(steps, facts).sum;
    if (sums_exactly(steps, facts, steps->exact_sums)) {
        /* A prescaled kernel may still subtract the logarithm of the sum, in place of dividing. */
        const double by_logarithm = arithmetic_logarithm(steps, facts, 0) + steps->exponential +
                                    steps->per_distance * fabs(log(facts->sum));
        once = (error_bound){
            steps->claim->prescaled ? fmin(by_logarithm, once.relative + growth) : 0, 0};
        growth = 0;
    }
    if (facts->live > 1 && !sums_exactly(steps, facts, steps->exact_terms)) {
        once.relative += steps->narrowing;
    }
    if (steps->epsilon > 0) {
        once = (error_bound){once.relative + steps->rounding,
                             once.absolute + steps->epsilon * magnified(steps)};
    }
    if (steps->chain_steps > 0) {
        /* Each call ends by storing its sum. */
        const format_id kept = signature_format(&steps->claim->kind, steps->claim->kind.op->main);
        const double calls = (double)steps->chain_steps;
        once.relative = calls * (once.relative + unit_roundoff(kept));
        once.absolute = calls * (once.absolute + fmax(dtype_ulp(kept, 0), steps->flushing));
    }
    const double relative = once.relative + growth;
    return (error_bound){.relative = relative,
                         .absolute = once.absolute * exp(fmin(relative, 200))};
}

span arithmetic_sum_limits(const arithmetic *steps, const row_facts *facts) {
    /* The maximum's own term is 1, and no term or rescaling is above 1, if e^0 is exact. */
    const double stray = steps->claim->metal_exp ? arithmetic_depth(steps, facts) * steps->step : 0;
    const double off = 2 * arithmetic_logits(steps, facts).near;
    const double slack = steps->claim->metal_exp || steps->claim->prescaled || off > 0
                             ? 2 * (any_term(steps, facts).relative + steps->division + off) + stray
                             : 0;
    /* Rounded to nearest, an addition adds at most twice its term. */
    const double lanes = REDUCTION_DEPTH * steps->rounding + any_term(steps, facts).relative;
    const double most = 2 * (facts->weight + steps->epsilon) * exp(fmin(slack + lanes, 200));
    const bool has_weights = operation_has(steps->claim->kind.op, OP_TAKES_STATES);
    return (span){has_weights ? 0 : exp(-slack), steps->chain_steps > 0 ? INFINITY : most};
}

span arithmetic_logarithm_limits(const arithmetic *steps, const row_facts *facts) {
    const span sum = arithmetic_sum_limits(steps, facts);
    const double growth = exp(steps->logarithm + 3 * steps->rounding);
    return (span){(log(sum.low) - steps->logarithm_near_one) * growth,
                  (log(sum.high) + steps->logarithm_near_one) * growth};
}

double arithmetic_normalizer(const arithmetic *steps, const row_facts *facts, double depth) {
    const error_bound sum = arithmetic_sum(steps, facts, depth);
    const double lost = sum.absolute * exp(fmin(sum.relative, 200)) / facts->sum;
    return lost < 1 ? sum.relative - log1p(-lost) : INFINITY;
}

double arithmetic_logarithm(const arithmetic *steps, const row_facts *facts, double normalizer) {
    const double largest = fabs(log(facts->sum)) + normalizer + arithmetic_shift(steps, facts);
    /* The second rounding is that of a change of base. */
    return normalizer + steps->logarithm_near_one +
           largest * expm1(steps->logarithm + 2 * steps->rounding);
}
