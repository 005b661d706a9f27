#include "harness/judge/block.h"

/* Beyond this distance every term underflows, whatever the error of its argument. */
static const double FARTHEST = 750;
/* Up to here, e^t - 1 <= t + 0.53 t^2. */
static const double SMALL_ERROR = 0.125;
static const double zeros[BLOCK_SIZE];

grid grid_of(format_id format, bool flushes) {
    const dtype *type = &dtypes[format];
    const double top = dtype_ulp(format, INFINITY) / dtype_ulp(format, 1);
    const double half_ulp = dtype_ulp(format, 1) / 2;
    const double half_least = dtype_ulp(format, 0) / 2;
    return (grid){.least_normal = half_least * (1 << type->precision),
                  .top_binade = top,
                  .half_ulp = half_ulp,
                  .zero_half = flushes ? larger(half_least, F32_LEAST_NORMAL) : half_least,
                  .overflow = top * (2 - half_ulp)};
}

VECTORIZED static void load_truth(block *part, const slot_view *view, size_t first) {
    const truth_slot *truth = view->truth;
    const bound limit = view->limit;
    const double *value = truth->value + first;
    const double *distance = truth->distance != NULL ? truth->distance + first : zeros;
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
        const bool live = fabs(y) + d < INFINITY;
        part->live[i] = live ? 1 : 0;
        part->value[i] = live ? y : 1;
        part->distance[i] = live ? d : 0;
        part->scale[i] = live ? size : 0;
        part->growth[i] = t + 0.53 * t * t;
        part->absolute[i] = live ? absolute : 0;
    }
    if (limit.relative + limit.relative_per_distance * FARTHEST > SMALL_ERROR) {
        for (size_t i = 0; i < count; i++) {
            const double t =
                limit.relative + limit.relative_per_distance * smaller(part->distance[i], FARTHEST);
            part->growth[i] = t > SMALL_ERROR ? expm1(smaller(t, 200)) : t + 0.53 * t * t;
        }
    }
}

VECTORIZED static void load_outputs(block *part, const double *got, const grid values) {
    const size_t count = part->count;
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        const double size = fabs(got[i]);
        const double binade = grid_binade(&values, size);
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

void block_load(block *part, const slot_view *view, const grid *values, size_t first, size_t most) {
    const size_t left = view->truth->count - first;
    part->count = left < most ? left : most;
    load_truth(part, view, first);
    load_outputs(part, view->got != NULL ? view->got + first : zeros, *values);
}
