#include "harness/judge/terms.h"

#include "vectors/simd.h"

#include <math.h>
#include <mpfr.h>

/* log 2 in two parts, the first of 32 bits so that its product with a whole number is exact. */
static const double LOG_2_HIGH = 0x1.62e42fee00000p-1;
static const double LOG_2_LOW = 0x1.a39ef35793c76p-33;
static const double ROUNDER = 0x1.8p52; /* adding it rounds to a whole number, in the low bits */
static const double FARTHEST = 700;

VECTORIZED void terms_survey(row_facts *facts, const double *x, size_t count) {
    double maximum = -INFINITY, least = INFINITY;
    size_t live = 0, masked = 0;
#pragma omp simd reduction(max : maximum) reduction(min : least) reduction(+ : live, masked)
    for (size_t i = 0; i < count; i++) {
        const bool is_live = x[i] > -INFINITY;
        maximum = larger(x[i], maximum);
        least = smaller(is_live ? x[i] : INFINITY, least);
        live += is_live;
        masked += x[i] == -INFINITY;
    }
    *facts = (row_facts){
        .has_nan = live + masked < count,
        .has_plus_infinity = maximum == INFINITY,
        .length = count,
        .live = live,
        .has_masked = (live < count),
        .maximum = maximum,
        .size = (live > 0 && maximum < INFINITY) ? larger(fabs(maximum), fabs(least)) : 0,
        .weight = (double)live,
        .grain = least == maximum};
}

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

VECTORIZED void terms_exponentials(double *term, double *distance, const double *x, size_t count,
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

VECTORIZED double terms_total(const double *term, size_t count) {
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

double terms_logarithm(row_facts *facts, double *term, size_t count) {
    size_t largest = 0;
    while (largest + 1 < count && term[largest] != 1) {
        largest++;
    }
    term[largest] = 0;
    const double others = terms_total(term, count);
    term[largest] = 1;
    facts->sum = 1 + others;
    /* MPFR rounds correctly, which the C library does not promise. */
    MPFR_DECL_INIT(logarithm, 53);
    mpfr_set_d(logarithm, others, MPFR_RNDN);
    mpfr_log1p(logarithm, logarithm, MPFR_RNDN);
    return mpfr_get_d(logarithm, MPFR_RNDN);
}

void terms_set_margin(row_truth *truth, const signature *kind, size_t count) {
    /* Two terms' 4v, a total's v and four roundings make 13v. The reference's value as a double
     * adds v, and the judge's own arithmetic 8v on either path. In long doubles v is 2^-64, and the
     * reference's own 2^-60 counts. */
    const bool is_fine = truth_is_fine(kind);
    const double spread = (double)count * (is_fine ? 0x1p-63 : 0x1p-52);
    truth->margin = (is_fine ? 0x1p-58 : 32 * 0x1p-53) + spread * spread;
    /* What doubles lose to underflow; or far more than dropping terms below e^-700 loses, and far
     * less than any narrower format holds. */
    truth->tiny = is_fine ? DBL_TRUE_MIN : 0x1p-800;
}

long double terms_fine(const fine_logits *row, size_t i) {
    const double gap = row->maximum - row->x[i], moved = gap - row->maximum;
    if (!(gap < 0x1p14)) {
        return 0;
    }
    const long double own_rest = row->rest != NULL ? row->rest[i] : 0;
    const long double rest =
        ((row->maximum - (gap - moved)) - (row->x[i] + moved)) + (row->maximum_rest - own_rest);
    if (row->base_2) {
        return exp2l(-gap) * (1 - rest * M_LN2l);
    }
    return expl(-gap) * (fabsl(rest) < 0x1p-34 ? 1 - rest : expl(-rest));
}

long double terms_fine_total(const fine_logits *row, size_t skipped, const output_truth *out) {
    long double sum = 0, errors = 0;
    for (size_t i = 0; i < row->count; i++) {
        const long double term = terms_fine(row, i);
        if (out != NULL && i < out->count) {
            truth_set(out, i, term);
        }
        const long double added = i == skipped          ? 0
                                  : row->weight != NULL ? term * row->weight[i]
                                                        : term;
        const long double next = sum + added, moved = next - sum;
        errors += (sum - (next - moved)) + (added - moved);
        sum = next;
    }
    return sum + errors;
}

void terms_fill(double *values, size_t count, double value) {
    for (size_t i = 0; i < count; i++) {
        values[i] = value;
    }
}
