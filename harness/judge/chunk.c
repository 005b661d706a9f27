#include "harness/judge/chunk.h"

#include "harness/judge/terms.h"

/* Beyond this distance every term underflows, whatever the error of its argument. */
static const double FARTHEST = 750;
/* Up to here, e^t - 1 <= t + 0.53 t^2. */
static const double SMALL_ERROR = 0.125;
static const double zeros[CHUNK_SIZE];

format_limits limits_of(format_id format) {
    const double epsilon = dtype_ulp(format, 1);
    return (format_limits){.least_normal = dtype_ulp(format, 0) / epsilon,
                           .top_binade = dtype_ulp(format, INFINITY) / epsilon,
                           .half_ulp = epsilon / 2,
                           .zero_half = dtype_ulp(format, 0) / 2,
                           .largest = dtype_largest(format),
                           .open_from = INFINITY};
}

format_limits view_limits(const output_view *view, bool may_flush) {
    format_limits values = limits_of(view->format);
    if (may_flush && view->subnormals != SUBNORMALS_KEEP) {
        values.zero_half = larger(values.zero_half, flushed_below(view->format));
    }
    values.open_from = view->saturates ? values.largest : INFINITY;
    return values;
}

/* Gives the errors beyond SMALL_ERROR their growth, as 1 / e^-t - 1. */
VECTORIZED static void load_large_errors(chunk *part, const double *more) {
    const bound limit = part->limit;
    double *exponent = part->growth;
    double shrinkage[CHUNK_SIZE];
    double error[CHUNK_SIZE];
    const size_t count = part->count;
    for (size_t i = 0; i < count; i++) {
        const double distance = smaller(part->distance[i], FARTHEST);
        exponent[i] =
            -smaller(limit.relative + limit.relative_per_distance * distance + more[i], 200);
    }
    exponentials_find(shrinkage, error, exponent, count, 0, false);
    for (size_t i = 0; i < count; i++) {
        const double t = error[i];
        part->growth[i] = t > SMALL_ERROR ? 1 / shrinkage[i] - 1 : t + 0.53 * t * t;
    }
}

/* Returns how many elements are live. */
VECTORIZED static size_t load_small_errors(chunk *part, const double *more) {
    const double relative = part->limit.relative, per_distance = part->limit.relative_per_distance;
    const double *value = part->value, *distance = part->distance;
    const size_t count = part->count;
    size_t live = 0;
#pragma omp simd reduction(+ : live)
    for (size_t i = 0; i < count; i++) {
        const double t = relative + per_distance * smaller(distance[i], FARTHEST) + more[i];
        part->growth[i] = t + 0.53 * t * t;
        live += is_live(value[i], distance[i]);
    }
    return live;
}

/* Returns the largest. */
VECTORIZED static double load_logit_errors(chunk *part, const output_truth *truth, size_t first) {
    const double *full = truth->full_error + first, *half = truth->half_error + first;
    const double full_unit = part->limit.full_unit, half_unit = part->limit.half_unit;
    const size_t count = part->count;
    double largest = 0;
#pragma omp simd reduction(max : largest)
    for (size_t i = 0; i < count; i++) {
        part->logit_errors[i] = full_unit * full[i] + half_unit * half[i];
        largest = larger(part->logit_errors[i], largest);
    }
    return largest;
}

bool chunk_load(chunk *part, const output_view *view, const format_limits *values, size_t first,
                size_t most) {
    const output_truth *truth = view->truth;
    part->count = truth->count - first < most ? truth->count - first : most;
    part->value = truth->value + first;
    part->rest = truth->rest != NULL ? truth->rest + first : zeros;
    part->distance = truth->distance != NULL ? truth->distance + first : zeros;
    part->magnitude = truth->magnitude != NULL ? truth->magnitude + first : part->value;
    part->mass = truth->mass != NULL ? truth->mass + first : zeros;
    part->adds_mass = truth->adds_mass;
    part->got = view->got != NULL ? view->got + first : zeros;
    part->limit = view->limit;
    part->values = *values;
    const double *more = zeros;
    double most_more = 0;
    if (truth->full_error != NULL && view->limit.full_unit > 0) {
        const double largest = load_logit_errors(part, truth, first);
        if (view->limit.expect == EXPECT_LOGARITHM) {
            part->mass = part->logit_errors;
            part->limit.absolute_per_mass = 1 + 2 * (view->limit.full_unit + view->limit.half_unit);
        } else {
            more = part->logit_errors;
            most_more = largest;
        }
    }
    const size_t live = load_small_errors(part, more);
    part->is_plain = live == part->count && truth->magnitude == NULL && part->mass == zeros &&
                     truth->rest == NULL;
    if (live > 0 &&
        view->limit.relative + view->limit.relative_per_distance * FARTHEST + most_more >
            SMALL_ERROR) {
        load_large_errors(part, more);
    }
    return live > 0;
}
