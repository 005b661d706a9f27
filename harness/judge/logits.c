/* docs/bounds.md derives the error of each step. */
#include "harness/judge/logits.h"

#include "harness/judge/terms.h"
#include "vectors/simd.h"

/* In units of u. */
static const double PRODUCT = 2; /* its rounding, and that of a constant folded into it */
static const double CAP = 11.02; /* a fast division, a tanh of 2 ULPs, and a product */
static const double TANH_BY_EXPONENTIAL = 18;        /* absolute, of 2 / (1 + e^-2t) - 1 */
static const double TANH_APPROXIMATION = 0x1.03p-11; /* relative: 2^-10.987, as a logarithm */

static const double F16_LEAST_NORMAL = 0x1p-14;
static const double LARGEST_SIZE = 0x1p1000; /* so that errors can still be added up */

/* Beyond this distance a term is 0 in any arithmetic, unless the row has no bound at all. */
static const double VANISHING_DISTANCE = 900;

/* A value on its way through the stage. */
typedef struct {
    double value, rest;
    double full, half; /* errors */
} traced;

typedef struct {
    stage_row stage;
    bool is_fine, is_prescaled;
    double scale_cost, slope_cost; /* of a product in 16 bits: 0 for a power of two */
    double cap_relative, cap_absolute;
    double highest, lowest;
} tracing;

static inline double size_of(double value) {
    return smaller(fabs(value), LARGEST_SIZE);
}

/* A step whose true result the arithmetic holds is exact. */
static inline bool is_held(const tracing *run, double value, double rest) {
    return rest == 0 && (run->is_fine || (float)value == value);
}

/* Notes a result of finite operands, and keeps it finite. */
static inline double noted(tracing *run, double value) {
    run->highest = larger(value, run->highest);
    run->lowest = smaller(value, run->lowest);
    return smaller(larger(value, -DBL_MAX), DBL_MAX);
}

ALWAYS_INLINE traced product(const tracing *run, double factor, double cost, double operand) {
    const double value = factor * operand;
    if (!isfinite(operand) || operand == 0 || factor == 1) {
        return (traced){.value = value};
    }
    const double rest = run->is_fine && isfinite(value) ? fma(factor, operand, -value) : 0;
    return (traced){smaller(larger(value, -DBL_MAX), DBL_MAX), rest,
                    is_held(run, value, rest) && isfinite(value) ? 0 : PRODUCT * size_of(value),
                    cost * size_of(value) + F16_LEAST_NORMAL};
}

ALWAYS_INLINE traced add(tracing *run, traced left, traced right) {
    const double value = left.value + right.value, moved = value - left.value;
    if (!isfinite(left.value) || !isfinite(right.value)) {
        return (traced){.value = value};
    }
    const double lost =
        isfinite(value) ? (left.value - (value - moved)) + (right.value - moved) : 0;
    const bool is_trivial = left.value == 0 || right.value == 0;
    const bool is_exact =
        left.full + right.full == 0 && isfinite(value) && is_held(run, value, lost);
    /* Where the two cancel, the errors of scaling each by log2(e) do not. */
    const double apart =
        run->is_prescaled ? PRODUCT * (size_of(left.value) + size_of(right.value)) : 0;
    return (traced){noted(run, value), lost + left.rest + right.rest,
                    left.full + right.full + apart + (is_trivial || is_exact ? 0 : size_of(value)),
                    left.half + right.half + apart + (is_trivial ? 0 : size_of(value))};
}

/* The cap is concave on either side of 0, so it passes on no more than a relative error. */
static traced cap(const tracing *run, traced in) {
    const double softcap = run->stage.softcap;
    if (isnan(in.value) || (in.value == 0 && in.rest == 0)) {
        return in;
    }
    const long double value = run->is_fine
                                  ? softcap * tanhl(((long double)in.value + in.rest) / softcap)
                                  : softcap * tanh(in.value / softcap);
    const double size = fabs((double)value), passed = in.value == 0 ? 1 : size / size_of(in.value);
    return (traced){(double)value, (double)(value - (double)value),
                    in.full * passed + run->cap_relative * size + run->cap_absolute,
                    in.half * passed + CAP * size + softcap * F16_LEAST_NORMAL};
}

ALWAYS_INLINE traced trace(tracing *run, traced score, double bias, bool is_masked) {
    const double x = score.value;
    const stage_row *stage = &run->stage;
    traced z = {.value = -INFINITY};
    if (is_masked && stage->fill == FILL_REPLACES) {
        z.value = 0;
    } else if (bias != -INFINITY && (!is_masked || stage->fill == FILL_ADDS)) {
        z = product(run, stage->scale, run->scale_cost, x);
        z.rest += stage->scale * score.rest;
        z.full += fabs(stage->scale) * score.full;
        z.half += fabs(stage->scale) * score.half;
        if (stage->cap == CAP_AFTER_SCALE) {
            z = cap(run, z);
        } else if (isfinite(x)) {
            (void)noted(run, stage->scale * x);
        }
        if (bias != 0) {
            traced offset = product(run, stage->slope, run->slope_cost, bias);
            offset.half += stage->bias.format != stage->x.format ? size_of(offset.value) : 0;
            (void)noted(run, isfinite(bias) ? stage->slope * bias : 0);
            z = add(run, z, offset);
        }
        z = stage->cap == CAP_AFTER_BIAS ? cap(run, z) : z;
    }
    if (is_masked && stage->fill != FILL_NONE) {
        z = add(run, z, (traced){.value = stage->fill_value, .half = fabs(stage->fill_value)});
    }
    return stage->cap == CAP_AFTER_MASK ? cap(run, z) : z;
}

static double cost_of(double factor) {
    int exponent;
    return fabs(frexp(factor, &exponent)) == 0.5 ? 0 : PRODUCT;
}

static tracing start_tracing(const stage_row *stage, const signature *kind) {
    const format_id full = truth_is_fine(kind) ? FORMAT_F64 : FORMAT_F32;
    const double unit = dtype_ulp(full, 1) / 2;
    const int tanh = kind->stage.tanh;
    return (tracing){.stage = *stage,
                     .is_fine = truth_is_fine(kind),
                     .is_prescaled = kind->stage.is_prescaled,
                     .scale_cost = cost_of(stage->scale),
                     .slope_cost = cost_of(stage->slope),
                     .cap_relative = CAP + (tanh == TANH_APPROX ? TANH_APPROXIMATION / unit : 0),
                     /* The quotient may be flushed. */
                     .cap_absolute =
                         stage->softcap * (flushed_below(full) / unit +
                                           (tanh == TANH_BY_EXP ? TANH_BY_EXPONENTIAL : 0))};
}

double logits_tanh_error(const signature *kind, double full_unit, double half_unit) {
    const tracing run = start_tracing(&(stage_row){.scale = 1, .slope = 1, .softcap = 1}, kind);
    return full_unit * (PRODUCT + run.cap_relative + run.cap_absolute) +
           half_unit * (PRODUCT + CAP);
}

static void store(const logit_arrays *found, size_t i, traced z) {
    found->z[i] = z.value;
    if (found->rest != NULL) { /* the rest must be less than half an ULP */
        const double sum = z.value + z.rest;
        found->z[i] = isfinite(sum) ? sum : z.value;
        found->rest[i] = isfinite(sum) ? (double)((long double)z.value - sum + z.rest) : 0;
    }
    if (found->full_error != NULL) {
        found->full_error[i] = z.full;
        found->half_error[i] = z.half;
    }
}

stage_facts logits_find(const logit_arrays *found, double *size, const stage_row *stage,
                        const signature *kind) {
    enum { STEP = 512 };
    tracing run = start_tracing(stage, kind);
    double x[STEP], bias[STEP] = {0}, largest = 0;
    for (size_t first = 0; first < stage->length; first += STEP) {
        const size_t count = stage->length - first < STEP ? stage->length - first : STEP;
        array_decode(x, array_slice(stage->x, first, count));
        if (stage->bias.data != NULL) {
            array_decode(bias, array_slice(stage->bias, first, count));
        }
        for (size_t i = 0; i < count; i++) {
            const bool is_masked = stage_masks(stage, first + i);
            const size_t j = first + i;
            const traced score =
                found->holds_scores
                    ? (traced){x[i], found->rest[j], found->full_error[j], found->half_error[j]}
                    : (traced){.value = x[i]};
            const traced z = trace(&run, score, bias[i], is_masked);
            largest = larger(is_masked || isinf(z.value) ? 0 : fabs(z.value), largest);
            store(found, first + i, z);
        }
    }
    for (size_t i = stage->length; i < stage->x.count; i++) {
        store(found, i, (traced){.value = -INFINITY});
    }
    const double sink = isfinite(stage->sink) ? noted(&run, stage->sink) : 0;
    store(found, stage->x.count, (traced){.value = stage->sink, .half = fabs(sink)});
    *size = larger(largest, fabs(sink));
    return (stage_facts){.highest = run.highest,
                         .lowest = run.lowest,
                         .softcap = stage->softcap,
                         .has_odd_scale = run.scale_cost > 0,
                         .has_sink = stage->sink > -INFINITY};
}

void logits_count_from_top(const logit_arrays *found, const double *distance, size_t count,
                           size_t top) {
    const double full = found->full_error[top], half = found->half_error[top];
    bool is_lone = full * 0x1p-24 > LARGEST_NEAR_ERROR;
    for (size_t i = 0; is_lone && i < count; i++) {
        is_lone = i == top || distance[i] > FAR_DISTANCE;
    }
    for (size_t i = 0; is_lone && i < count; i++) {
        found->full_error[i] = i == top ? 0 : found->full_error[i] + full;
        found->half_error[i] = i == top ? 0 : found->half_error[i] + half;
    }
}

VECTORIZED static error_summary summarize(const double *error, const double *distance,
                                          const double *term, size_t count) {
    double sum = 0, near = 0, middle = 0, far = 0;
#pragma omp simd reduction(max : near, middle, far)
    for (size_t i = 0; i < count; i++) {
        const double d = distance[i];
        near = larger(d <= NEAR_DISTANCE ? error[i] : 0, near);
        middle = larger(d > NEAR_DISTANCE && d <= FAR_DISTANCE ? error[i] : 0, middle);
        far = larger(d > FAR_DISTANCE ? error[i] / d : 0, far);
    }
    for (size_t i = 0; near > 0 && i < count; i++) {
        sum += distance[i] <= NEAR_DISTANCE ? term[i] * error[i] : 0;
    }
    return (error_summary){sum, near, middle, far};
}

void logits_summarize(row_truth *truth, const signature *kind, const logit_arrays *found,
                      const double *distance, const double *term, size_t count) {
    row_facts *facts = &truth->facts;
    stage_facts *stage = &facts->stage;
    stage->full = summarize(found->full_error, distance, term, count);
    stage->half = summarize(found->half_error, distance, term, count);
    stage->full.mean /= facts->sum;
    stage->half.mean /= facts->sum;

    double middle = FAR_DISTANCE, farthest = 0;
    size_t within = 0;
#pragma omp simd reduction(min : middle) reduction(max : farthest) reduction(+ : within)
    for (size_t i = 0; i < count; i++) {
        middle = smaller(distance[i] > NEAR_DISTANCE ? distance[i] : FAR_DISTANCE, middle);
        farthest = larger(distance[i] <= VANISHING_DISTANCE ? distance[i] : 0, farthest);
        within += distance[i] <= VANISHING_DISTANCE;
    }
    stage->middle_distance = middle;
    /* A cap or a fill leaves hidden entries finite. They are still no terms of the sum. */
    if (stage_takes(kind, TERM_SOFTCAP) || kind->stage.fill != 0) {
        facts->live = within;
        facts->weight = (double)within;
        facts->grain = farthest == 0;
    }

    /* The estimate takes the same steps, for a result's own logit and for those of the sum. */
    const double worst = fmax(fmax(stage->full.near, stage->full.middle), stage->full.far);
    const double doubt = 4 * worst * (truth_is_fine(kind) ? 0x1p-63 : 0x1p-53);
    const bool overflows = isinf(stage->highest) || isinf(stage->lowest);
    truth->margin = doubt < 0x1p-10 && !overflows ? truth->margin + doubt : INFINITY;
}

row_facts logits_survey(const batch *row) {
    const stage_row stage = stage_of(row);
    double *z = vector_allocate(1, stage.x.count);
    row_facts facts = {.live = 1};
    if (z != NULL) {
        const stage_facts known =
            logits_find(&(logit_arrays){.z = z}, &facts.size, &stage, &row->kind);
        terms_survey(&facts, z, stage.x.count + (stage.sink != -INFINITY));
        facts.stage = known;
    }
    free(z);
    return facts;
}
