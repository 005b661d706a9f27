/* Outputs beside their truth and their bounds, a chunk at a time. Loading a chunk has no branches,
 * so the compiler vectorizes it, and so can whatever reads it. */
#pragma once

#include "harness/judge/rules.h"
#include "vectors/simd.h"

#include <math.h>

/* A format's range and spacing, ready for loops. */
typedef struct {
    double least_normal;
    double top_binade;
    double half_ulp;  /* at 1 */
    double zero_half; /* how far the reals that may become zero reach */
    double overflow;  /* where the reals that round to infinity begin */
} format_limits;

typedef struct {
    const operation *op;
    tensor_id tensor;
    format_id format;
    format_id storage; /* the kernel's dtype */
    const output_truth *truth;
    double margin;
    array stored;      /* the kernel's results */
    const double *got; /* the same, decoded */
    bound limit;
    bool is_exact; /* the class */
    int subnormals;
} output_view;

enum { CHUNK_SIZE = 256 };

/* An element that must be as it is (a NaN, an infinity, a masked entry) is not live. It has value
 * 1, no allowance, and every real rounds to it, so that arithmetic on it passes. */
typedef struct {
    size_t count;
    int64_t live[CHUNK_SIZE];
    double value[CHUNK_SIZE];
    double distance[CHUNK_SIZE];
    double scale[CHUNK_SIZE];  /* what relative errors are taken of */
    double growth[CHUNK_SIZE]; /* e^t - 1, for the relative error t */
    double absolute[CHUNK_SIZE];
    double low[CHUNK_SIZE]; /* the reals that round to the output; a tie counts for both sides */
    double high[CHUNK_SIZE];
} chunk;

static inline bool is_live(double value, double distance) {
    return fabs(value) + distance < INFINITY;
}

/* How far from the truth a result may be, for its relative error alone. */
static inline double chunk_below(const chunk *part, size_t i, double growth, bool cancels) {
    return part->scale[i] * growth / (cancels ? 1 : 1 + growth);
}

static inline double chunk_above(const chunk *part, size_t i, double growth) {
    return part->scale[i] * growth;
}

/* How many elements the chunk that starts at `first` has. */
static inline size_t chunk_count(const output_view *view, size_t first) {
    const size_t left = view->truth->count - first;
    return left < CHUNK_SIZE ? left : CHUNK_SIZE;
}

/* The distances of that chunk: zeros if the output has none. */
const double *chunk_distances(const output_view *view, size_t first);

/* Loads that chunk, unless none of its elements is live. */
bool chunk_load(chunk *part, const output_view *view, const format_limits *values, size_t first);

/* Loads element `i` alone. Without outputs in `view`, low and high say nothing. */
void chunk_load_one(chunk *part, const output_view *view, const format_limits *values, size_t i);

/* `flushes` lets everything below 2^-126 become zero. */
format_limits limits_of(format_id format, bool flushes);

/* The power of two at which the format's binade that holds `value` begins. */
static inline double binade_of(const format_limits *values, double value) {
    const double power = double_of_bits(bits_of_double(value) & 0x7ff0000000000000);
    return smaller(larger(power, values->least_normal), values->top_binade);
}
