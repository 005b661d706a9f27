/* Holds one output of one row against its truth and its bound. */
#ifndef HARNESS_JUDGE_CHECK_H
#define HARNESS_JUDGE_CHECK_H

#include "harness/judge/lanes.h"
#include "harness/judge/rules.h"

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

/* How to take the doubt in an estimate: a pass under SURELY is a pass under the reference, and a
 * failure under POSSIBLY is a failure under it. */
typedef enum { SURELY = -1, POSSIBLY = 1 } stance;

typedef struct {
    bool fails;
    failure_id kind;
    size_t column;
    double factor;      /* FAILURE_NORMALIZER and FAILURE_SHAPE: the common factor that fits best */
    bool near_midpoint; /* the estimate cannot tell whether some result is correctly rounded */
    double bound_used;
} slot_verdict;

slot_verdict check_slot(const slot_view *view, stance doubt);

/* The reals that element `i` may be the rounding of, with a common factor within e^(+-common). */
interval check_allowed(const slot_view *view, size_t i, double common);

/* `flushes` lets everything below 2^-126 become zero. */
grid grid_of(format_id format, bool flushes);

/* The power of two at which the format's binade that holds `value` begins. */
static inline double grid_binade(const grid *values, double value) {
    const double power = double_of_bits(bits_of_double(value) & 0x7ff0000000000000);
    return smaller(larger(power, values->least_normal), values->top_binade);
}

/* The reals that round to a finite `got`. A tie counts for both neighbours. */
static inline interval grid_rounding_to(const grid *values, double got) {
    const double size = fabs(got);
    const double binade = grid_binade(values, size);
    const double outward = size == 0 ? values->zero_half : binade * values->half_ulp;
    const double inward = size == binade && size > values->least_normal ? outward / 2 : outward;
    return (interval){got - (got < 0 ? outward : inward), got + (got < 0 ? inward : outward)};
}

/* At least e^t - 1, and within 3% of it. */
static inline double growth(double t) {
    return t <= 0.125 ? t + 0.53 * t * t : expm1(smaller(t, 400));
}

/* Beyond this distance every term underflows, whatever the error of its argument. */
#define CHECK_FARTHEST 750.0

#endif
