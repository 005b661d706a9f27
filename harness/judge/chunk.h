/* Outputs beside their truth and their bounds, a chunk at a time. Reading an element has no
 * branches, so the compiler vectorizes a loop that does. */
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
    double largest;
    double open_from; /* the least result that stands for all above it: +inf, unless it saturates */
} format_limits;

typedef struct {
    const operation *op;
    tensor_id tensor;
    format_id format;
    format_id storage; /* the kernel's dtype */
    const output_truth *truth;
    double margin, tiny;
    long double rebased_by;
    bool saturates;
    array stored;      /* the kernel's results */
    const double *got; /* the same, decoded */
    bound limit;
    bool is_exact; /* the class */
    int subnormals;
    bool is_brief; /* all that is asked is whether it fails */
} output_view;

enum { CHUNK_SIZE = 256 };

/* An element that must be as it is (a NaN, an infinity, a masked entry) is not live. It has value
 * 1, no allowance, and every real rounds to it, so that arithmetic on it passes. */
typedef struct {
    int64_t live;
    double value, distance;
    double scale;  /* what relative errors are taken of */
    double growth; /* e^t - 1, for the relative error t */
    double absolute;
    double got, deviation;
    /* How far the reals that round to it lie above the truth, and below. Both are negative if the
     * truth is among them. A tie counts for both sides. */
    double over, under;
} chunk_element;

typedef struct {
    size_t count;
    bool is_plain; /* every element is live, is a double, and is its own magnitude */
    bool adds_mass;
    const double *value, *rest, *distance, *magnitude, *mass, *got;
    bound limit;
    format_limits values;
    _Alignas(VECTOR_BYTES) double growth[CHUNK_SIZE];
    double logit_errors[CHUNK_SIZE];
} chunk;

static inline int64_t is_live(double value, double distance) {
    return (fabs(value) < INFINITY) & (distance < INFINITY);
}

/* How far from the truth a result may be, for its relative error alone. */
static inline double element_below(chunk_element one, double growth, bool cancels) {
    return one.scale * growth / (cancels ? 1 : 1 + growth);
}

static inline double element_above(chunk_element one, double growth) {
    return one.scale * growth;
}

/* Loads up to `most` elements from `first` on. False if none of them is live. Without outputs in
 * `view`, they read as zeros. */
bool chunk_load(chunk *part, const output_view *view, const format_limits *values, size_t first,
                size_t most);

format_limits limits_of(format_id format);

/* With `may_flush`, subnormals may become zero if the claim lets them. */
format_limits view_limits(const output_view *view, bool may_flush);

/* Where the reals that round to infinity begin. */
static inline long double limits_overflow(const format_limits *values) {
    return (long double)values->largest + values->top_binade * values->half_ulp;
}

/* The power of two at which the format's binade that holds `value` begins. */
static inline double binade_of(const format_limits *values, double value) {
    const double power = double_of_bits(bits_of_double(value) & 0x7ff0000000000000);
    return smaller(larger(power, values->least_normal), values->top_binade);
}

/* With `is_plain` a constant that is true of the chunk, a loop has less to do. */
ALWAYS_INLINE chunk_element chunk_read(const chunk *part, size_t i, bool is_plain) {
    const double y = part->value[i], d = part->distance[i], got = part->got[i];
    const double magnitude = fabs(is_plain ? y : part->magnitude[i]);
    const double absolute = part->limit.absolute + part->limit.absolute_per_distance * d +
                            (is_plain ? -0.0 : part->limit.absolute_per_mass * part->mass[i]);
    const format_limits values = part->values;
    const double size = fabs(got);
    const double binade = binade_of(&values, size);
    const double outward = size == 0 ? values.zero_half : binade * values.half_ulp;
    /* Below a power of two the spacing halves, unless the subnormals begin there. */
    const double narrower = size > values.least_normal ? outward / 2 : outward;
    const double inward = size > values.largest ? -outward : size == binade ? narrower : outward;
    const double beyond = size >= values.open_from ? INFINITY : outward;
    /* An infinity is counted from the largest finite value. */
    const double deviation =
        (copysign(smaller(size, values.largest), got) - y) - (is_plain ? 0.0 : part->rest[i]);
    const double over = deviation - (got < 0 ? beyond : inward);
    const double under = -deviation - (got < 0 ? inward : beyond);
    const int64_t live = is_plain || is_live(y, d);
    return (chunk_element){.live = live,
                           .value = blend(live, y, 1),
                           .distance = blend(live, d, 0),
                           .scale = blend(live, magnitude, 0),
                           .growth = part->growth[i],
                           .absolute = blend(live, absolute, 0),
                           .got = got,
                           .deviation = size < INFINITY ? deviation : size,
                           .over = blend(live, over, -INFINITY),
                           .under = blend(live, under, -INFINITY)};
}

ALWAYS_INLINE chunk_element chunk_at(const chunk *part, size_t i) {
    return chunk_read(part, i, false);
}
