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

arithmetic arithmetic_of(accuracy_id accuracy, const contract *claim, size_t chain_steps) {
    arithmetic steps = {.claim = claim, .chain_steps = chain_steps};
    const format_id storage = claim->kind.format;
    const bool is_half = dtypes[storage].precision < dtypes[FORMAT_F32].precision;
    if (accuracy >= ACCURACY_PRECISE) {
        add_full_precision(&steps, unit_roundoff(FORMAT_F32), dtype_ulp(FORMAT_F32, 0));
        if (claim->kind.convention[CONVENTION_SUBNORMALS] != SUBNORMALS_KEEP) {
            steps.flushing = F32_LEAST_NORMAL;
        }
    } else if (accuracy == ACCURACY_WIDE) {
        add_full_precision(&steps, 0x1p-53, 0); /* f64 underflows far below every format */
    }
    if (is_half && accuracy == ACCURACY_STAGED) {
        steps.staging = unit_roundoff(storage);
        steps.staging_underflow = dtype_ulp(storage, 0) / 2;
    }
    if (is_half && accuracy == ACCURACY_NATIVE) {
        add_half_precision(&steps, unit_roundoff(storage), dtype_ulp(storage, 0));
    }
    steps.step = steps.exponential + 2 * steps.rounding;
    /* x and m are each rounded after scaling, in the term and again in its rescaling. */
    steps.per_maximum = claim->prescaled ? 4 * steps.rounding : 0;
    return steps;
}

double arithmetic_depth(const arithmetic *steps, const row_facts *facts) {
    const double calls = fmax((double)steps->chain_steps, 1);
    const double serial = ceil((double)facts->length / (double)steps->claim->lanes);
    const double others = facts->live > 0 ? (double)(facts->live - 1) : 0;
    return fmin(calls * REDUCTION_DEPTH + serial, others);
}

error_bound arithmetic_term(const arithmetic *steps, const row_facts *facts) {
    /* e^(x-m) may be the product of e^(x-local) and e^(local-m). */
    return (error_bound){.relative = 2 * steps->exponential + steps->rounding + steps->staging +
                                     steps->per_maximum * fabs(facts->maximum),
                         .absolute = 2 * steps->exponential_underflow + steps->rounding_underflow +
                                     steps->staging_underflow};
}

error_bound arithmetic_sum(const arithmetic *steps, const row_facts *facts, double depth) {
    error_bound once = arithmetic_term(steps, facts);
    once.absolute = facts->weight * (once.absolute + steps->flushing) +
                    2 * (double)facts->live * (steps->rounding_underflow + steps->flushing);
    if (steps->chain_steps > 0) {
        /* Each call ends by storing its sum. */
        const format_id kept = signature_format(&steps->claim->kind, steps->claim->kind.op->main);
        const double calls = (double)steps->chain_steps;
        once.relative = calls * (once.relative + unit_roundoff(kept));
        once.absolute = calls * (once.absolute + fmax(dtype_ulp(kept, 0), steps->flushing));
    }
    /* Weighted by the terms, the distances amount to log(weight / sum) at most. */
    const double distance = fmax(log(facts->weight / facts->sum), 0);
    const double relative = once.relative + steps->per_distance * distance + depth * steps->step;
    return (error_bound){.relative = relative,
                         .absolute = once.absolute * exp(fmin(relative, 200))};
}

double arithmetic_normalizer(const arithmetic *steps, const row_facts *facts, double depth) {
    const error_bound sum = arithmetic_sum(steps, facts, depth);
    const double lost = sum.absolute * exp(fmin(sum.relative, 200)) / facts->sum;
    return lost < 1 ? sum.relative - log1p(-lost) : INFINITY;
}

double arithmetic_logarithm(const arithmetic *steps, const row_facts *facts, double normalizer) {
    const double largest = log(facts->sum) + normalizer;
    /* The second rounding is that of a change of base. */
    return normalizer + steps->logarithm_near_one +
           largest * expm1(steps->logarithm + 2 * steps->rounding);
}
