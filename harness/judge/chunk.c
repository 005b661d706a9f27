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

const double *chunk_distances(const output_view *view, size_t first) {
    return view->truth->distance != NULL ? view->truth->distance + first : zeros;
}

VECTORIZED static bool has_live(const output_view *view, size_t first, size_t count) {
    const double *value = view->truth->value + first;
    const double *distance = chunk_distances(view, first);
    int64_t live = 0;
    for (size_t i = 0; i < count; i++) {
        live |= is_live(value[i], distance[i]);
    }
    return live != 0;
}

/* Gives the errors beyond SMALL_ERROR their growth, as 1 / e^-t - 1. */
VECTORIZED static void load_large_errors(chunk *part, const bound limit) {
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

VECTORIZED static void load_truth(chunk *part, const output_view *view, size_t first) {
    const output_truth *truth = view->truth;
    const bound limit = view->limit;
    const double *value = truth->value + first;
    const double *distance = chunk_distances(view, first);
    const double *magnitude = truth->magnitude != NULL ? truth->magnitude + first : value;
    const double *mass = truth->mass != NULL ? truth->mass + first : zeros;
    const size_t count = part->count;
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        const double y = value[i];
        const double d = distance[i];
        const double size = fabs(magnitude[i]);
        const double t = limit.relative + limit.relative_per_distance * smaller(d, FARTHEST);
        const double absolute =
            limit.absolute + limit.absolute_per_distance * d + limit.absolute_per_mass * mass[i];
        const bool live = is_live(y, d);
        part->live[i] = live ? 1 : 0;
        part->value[i] = live ? y : 1;
        part->distance[i] = live ? d : 0;
        part->scale[i] = live ? size : 0;
        part->growth[i] = t + 0.53 * t * t;
        part->absolute[i] = live ? absolute : 0;
    }
    if (limit.relative + limit.relative_per_distance * FARTHEST > SMALL_ERROR) {
        load_large_errors(part, limit);
    }
}

VECTORIZED static void load_outputs(chunk *part, const double *got, const format_limits values) {
    const size_t count = part->count;
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        const double size = fabs(got[i]);
        const double binade = binade_of(&values, size);
        const double outward = size == 0 ? values.zero_half : binade * values.half_ulp;
        /* Below a power of two the spacing halves, unless the subnormals begin there. */
        const double narrower = size > values.least_normal ? outward / 2 : outward;
        const double inward = size == binade ? narrower : outward;
        const double inner = smaller(size - inward, values.overflow);
        const double outer = size + outward;
        const double low = got[i] < 0 ? -outer : inner;
        const double high = got[i] < 0 ? -inner : outer;
        part->low[i] = part->live[i] != 0 ? low : -INFINITY;
        part->high[i] = part->live[i] != 0 ? high : INFINITY;
    }
}

bool chunk_load(chunk *part, const output_view *view, const format_limits *values, size_t first) {
    part->count = chunk_count(view, first);
    if (!has_live(view, first, part->count)) {
        return false;
    }
    load_truth(part, view, first);
    load_outputs(part, view->got + first, *values);
    return true;
}

void chunk_load_one(chunk *part, const output_view *view, const format_limits *values, size_t i) {
    part->count = 1;
    load_truth(part, view, i);
    load_outputs(part, view->got != NULL ? view->got + i : zeros, *values);
}
