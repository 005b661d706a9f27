/* Outputs beside their truth and their bounds, a block at a time. Loading a block has no branches,
 * so the compiler vectorizes it, and so can whatever reads it. */
#ifndef HARNESS_JUDGE_BLOCK_H
#define HARNESS_JUDGE_BLOCK_H

#include "harness/judge/rules.h"
#include "vectors/lanes.h"

#include <math.h>

typedef struct {
    double low, high;
} interval;

/* A format's grid of values, ready for loops. */
typedef struct {
    double least_normal;
    double top_binade;
    double half_ulp;  /* at 1 */
    double zero_half; /* how far the reals that may become zero reach */
    double overflow;  /* where the reals that round to infinity begin */
} grid;

typedef struct {
    slot_id slot;
    format_id format;
    format_id storage; /* the kernel's dtype */
    const truth_slot *truth;
    double margin;
    const uint32_t *bits; /* the kernel's */
    const double *got;    /* the same, decoded */
    bound limit;
    bool is_exact; /* the class */
    int subnormals;
} slot_view;

enum { BLOCK_SIZE = 256 };

/* An element that must be as it is (a NaN, an infinity, a masked entry) is not live. It has value
 * 1, no allowance, and every real rounds to it, so that arithmetic on it passes. */
typedef struct {
    size_t count;
    int64_t live[BLOCK_SIZE];
    double value[BLOCK_SIZE];
    double distance[BLOCK_SIZE];
    double scale[BLOCK_SIZE];  /* what relative errors are taken of */
    double growth[BLOCK_SIZE]; /* e^t - 1, for the relative error t */
    double absolute[BLOCK_SIZE];
    double low[BLOCK_SIZE]; /* the reals that round to the output; a tie counts for both sides */
    double high[BLOCK_SIZE];
} block;

static inline bool is_live(double value, double distance) {
    return fabs(value) + distance < INFINITY;
}

/* How many elements the block that starts at `first` has. */
static inline size_t block_count(const slot_view *view, size_t first) {
    const size_t left = view->truth->count - first;
    return left < BLOCK_SIZE ? left : BLOCK_SIZE;
}

/* The distances of that block: zeros if the output has none. */
const double *block_distances(const slot_view *view, size_t first);

/* Loads that block, unless none of its elements is live. */
bool block_load(block *part, const slot_view *view, const grid *values, size_t first);

/* Loads element `i` alone. Without outputs in `view`, low and high say nothing. */
void block_load_one(block *part, const slot_view *view, const grid *values, size_t i);

/* `flushes` lets everything below 2^-126 become zero. */
grid grid_of(format_id format, bool flushes);

/* The power of two at which the format's binade that holds `value` begins. */
static inline double grid_binade(const grid *values, double value) {
    const double power = double_of_bits(bits_of_double(value) & 0x7ff0000000000000);
    return smaller(larger(power, values->least_normal), values->top_binade);
}

#endif
