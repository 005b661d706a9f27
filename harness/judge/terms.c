#include "harness/judge/terms.h"

#include "vectors/simd.h"

#include <math.h>
#include <mpfr.h>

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

double terms_logarithm(row_facts *facts, double *term, size_t count) {
    size_t largest = 0;
    while (largest + 1 < count && term[largest] != 1) {
        largest++;
    }
    term[largest] = 0;
    const double others = exponentials_total(term, count);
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

void terms_fill_special(const output_truth *output, double value) {
    double *const zeros[] = {output->magnitude, output->mass, output->full_error,
                             output->half_error};
    for (size_t i = 0; i < sizeof zeros / sizeof *zeros; i++) {
        terms_fill(zeros[i], zeros[i] != NULL ? output->count : 0, 0);
    }
    terms_fill(output->distance, output->distance != NULL ? output->count : 0, INFINITY);
    terms_fill(output->value, output->count, value);
}
