#include "harness/judge/chunk.h"

#include "harness/judge/terms.h"

/* Beyond this distance every term underflows, whatever the error of its argument. */
static const double FARTHEST = 750;
/* Up to here, e^t - 1 <= t + 0.53 t^2. */
static const double SMALL_ERROR = 0.125;
static const double zeros[CHUNK_SIZE];

format_limits limits_of(format_id format, bool flushes) {
    const dtype *type = &dtypes[format];
    const double top = dtype_ulp(format, INFINITY) / dtype_ulp(format, 1);
    const double half_ulp = dtype_ulp(format, 1) / 2;
    const double half_least = dtype_ulp(format, 0) / 2;
    return (format_limits){.least_normal = half_least * (1 << type->precision),
                           .top_binade = top,
                           .half_ulp = half_ulp,
                           .zero_half = flushes ? larger(half_least, F32_LEAST_NORMAL) : half_least,
                           .overflow = top * (2 - half_ulp)};
}

/* Gives the errors beyond SMALL_ERROR their growth, as 1 / e^-t - 1. */
VECTORIZED static void load_large_errors(chunk *part) {
    const bound limit = part->limit;
    double *exponent = part->growth;
    double shrinkage[CHUNK_SIZE];
    double error[CHUNK_SIZE];
    const size_t count = part->count;
    for (size_t i = 0; i < count; i++) {
        const double distance = smaller(part->distance[i], FARTHEST);
        exponent[i] = -smaller(limit.relative + limit.relative_per_distance * distance, 200);
    }
    terms_exponentials(shrinkage, error, exponent, count, 0, false);
    for (size_t i = 0; i < count; i++) {
        const double t = error[i];
        part->growth[i] = t > SMALL_ERROR ? 1 / shrinkage[i] - 1 : t + 0.53 * t * t;
    }
}

/* Returns how many elements are live. */
VECTORIZED static size_t load_small_errors(chunk *part) {
    const double relative = part->limit.relative, per_distance = part->limit.relative_per_distance;
    const double *value = part->value, *distance = part->distance;
    const size_t count = part->count;
    size_t live = 0;
#pragma omp simd reduction(+ : live)
    for (size_t i = 0; i < count; i++) {
        const double t = relative + per_distance * smaller(distance[i], FARTHEST);
        part->growth[i] = t + 0.53 * t * t;
        live += is_live(value[i], distance[i]);
    }
    return live;
}

bool chunk_load(chunk *part, const output_view *view, const format_limits *values, size_t first,
                size_t most) {
    const output_truth *truth = view->truth;
    part->count = truth->count - first < most ? truth->count - first : most;
    part->value = truth->value + first;
    part->distance = truth->distance != NULL ? truth->distance + first : zeros;
    part->magnitude = truth->magnitude != NULL ? truth->magnitude + first : part->value;
    part->mass = truth->mass != NULL ? truth->mass + first : zeros;
    part->got = view->got != NULL ? view->got + first : zeros;
    part->limit = view->limit;
    part->values = *values;
    const size_t live = load_small_errors(part);
    part->is_plain = live == part->count && truth->magnitude == NULL && truth->mass == NULL;
    if (live > 0 &&
        view->limit.relative + view->limit.relative_per_distance * FARTHEST > SMALL_ERROR) {
        load_large_errors(part);
    }
    return live > 0;
}
