#include "vectors/exponentials.h"

#include "vectors/simd.h"

#include <math.h>

/* log 2 in two parts, the first of 32 bits so that its product with a whole number is exact. */
static const double LOG_2_HIGH = 0x1.62e42fee00000p-1;
static const double LOG_2_LOW = 0x1.a39ef35793c76p-33;
static const double ROUNDER = 0x1.8p52; /* adding it rounds to a whole number, in the low bits */
static const double FARTHEST = 700;

/* e^r for |r| <= 0.35, by its Taylor series. proofs/bounds/estimate.gappa bounds the roundings. */
static inline double exponential_near_zero(double r) {
    double p = 1.0 / 6227020800;
    p = p * r + 1.0 / 479001600;
    p = p * r + 1.0 / 39916800;
    p = p * r + 1.0 / 3628800;
    p = p * r + 1.0 / 362880;
    p = p * r + 1.0 / 40320;
    p = p * r + 1.0 / 5040;
    p = p * r + 1.0 / 720;
    p = p * r + 1.0 / 120;
    p = p * r + 1.0 / 24;
    p = p * r + 1.0 / 6;
    p = p * r + 1.0 / 2;
    p = p * r + 1;
    return p * r + 1;
}

VECTORIZED void exponentials_find(double *term, double *distance, const double *x, size_t count,
                                  double maximum, bool base_2) {
    const double unit = base_2 ? M_LN2 : 1; /* from the base's logarithms to natural ones */
    const double to_halvings = base_2 ? 1 : M_LOG2E;
    const double high = base_2 ? 1 : LOG_2_HIGH;
    const double low = base_2 ? 0 : LOG_2_LOW;
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        const double logit = x[i];
        /* gap + rest is maximum - x exactly (Knuth's two-sum). */
        const double gap = maximum - logit;
        const double moved = gap - maximum;
        const double rest = (maximum - (gap - moved)) - (logit + moved);
        /* The term is 2^-k e^r. The first difference is exact, and r is within v/2. */
        const double shifted = gap * to_halvings + ROUNDER;
        const double k = shifted - ROUNDER;
        const double r = ((k * high - gap) + (k * low - rest)) * unit;
        const double scale = double_of_bits((1023 - bits_of_double(shifted)) << 52);
        const double value = exponential_near_zero(r) * scale;
        distance[i] = gap * unit;
        term[i] = gap * unit <= FARTHEST ? value : 0;
    }
}

/* A step of Ogita, Rump and Oishi's Sum2: each addition's error is recovered exactly and summed
 * apart. */
static inline void add_compensated(double *sum, double *errors, double term) {
    const double next = *sum + term;
    const double moved = next - *sum;
    *errors += (*sum - (next - moved)) + (term - moved);
    *sum = next;
}

VECTORIZED double exponentials_total(const double *term, size_t count) {
    double sums[VECTOR_DOUBLES] = {0}, errors[VECTOR_DOUBLES] = {0};
    size_t i = 0;
    for (; i + VECTOR_DOUBLES <= count; i += VECTOR_DOUBLES) {
#pragma omp simd
        for (size_t lane = 0; lane < VECTOR_DOUBLES; lane++) {
            add_compensated(&sums[lane], &errors[lane], term[i + lane]);
        }
    }
    for (; i < count; i++) {
        add_compensated(sums, errors, term[i]);
    }
    for (size_t lane = 1; lane < VECTOR_DOUBLES; lane++) {
        add_compensated(sums, errors, sums[lane]);
        errors[0] += errors[lane];
    }
    return sums[0] + errors[0];
}
