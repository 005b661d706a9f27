/* docs/attention.md derives the errors. */
#include "harness/judge/operations/attention_scores.h"

#include "vectors/simd.h"

typedef struct {
    double value, rest;
    double size, count; /* of the products that are not 0 */
    bool is_exact;      /* in any order, rounded or cut */
} dot;

/* Whole multiples of 2^-24 of the power of two above `size` add up exactly in f32. Adding the
 * shifter and taking it away leaves just those as they are. */
VECTORIZED static dot multiply(const double *q, const double *k, size_t dim, bool may_be_exact) {
    double value = 0, size = 0, count = 0, strays = 0;
#pragma omp simd reduction(+ : value, size, count)
    for (size_t i = 0; i < dim; i++) {
        const double product = q[i] * k[i];
        value += product;
        size += fabs(product);
        count += product != 0;
    }
    if (!may_be_exact || !(size > 0x1p-100 && size < INFINITY)) {
        return (dot){value, 0, size, count, size == 0};
    }
    const double shifter = double_of_bits(bits_of_double(size) & 0x7ff0000000000000) * 0x3p28;
#pragma omp simd reduction(+ : strays)
    for (size_t i = 0; i < dim; i++) {
        strays += q[i] * k[i] + shifter - shifter != q[i] * k[i];
    }
    return (dot){value, 0, size, count, strays == 0};
}

static dot multiply_finely(const double *q, const double *k, size_t dim, bool may_be_exact) {
    long double value = 0;
    dot found = {0};
    for (size_t i = 0; i < dim; i++) {
        value += (long double)q[i] * k[i];
        found.size += fabs(q[i] * k[i]);
        found.count += q[i] != 0 && k[i] != 0;
    }
    found.value = (double)value;
    found.rest = isfinite(found.value) ? (double)(value - found.value) : 0;
    may_be_exact = may_be_exact && found.size > 0x1p-900 && found.size < INFINITY;
    const long double shifter =
        may_be_exact ? ldexpl(3, ilogb(found.size) + LDBL_MANT_DIG - DBL_MANT_DIG - 1) : 0;
    for (size_t i = 0; may_be_exact && i < dim; i++) {
        const double product = q[i] * k[i];
        may_be_exact = fma(q[i], k[i], -product) == 0 && product + shifter - shifter == product;
    }
    found.is_exact = may_be_exact || found.count == 0;
    return found;
}

static bool is_power_of_4(double value) {
    int exponent;
    return value == 0 || (fabs(frexp(value, &exponent)) == 0.5 && exponent % 2 != 0);
}

double attention_find_scores(const logit_arrays *found, const batch *query, double *work) {
    const signature *kind = &query->kind;
    const double k_scale = attention_scale_of(query, ATTENTION_K_SCALE);
    /* A kernel may scale q, or k, or each by the root. */
    const bool may_be_exact = !kind->stage.is_prescaled && is_power_of_4(k_scale) &&
                              is_power_of_4(array_value(stage_array(query, TERM_SCALE), 0));
    const double underflow = truth_is_fine(kind) ? DBL_MIN * 0x1p53 : FLT_MIN * 0x1p24;
    const array keys = batch_array(query, ATTENTION_K);
    double *q = work, *k = work + query->dim, largest = 0;
    array_decode(q, batch_array(query, ATTENTION_Q));
    for (size_t j = 0; j < query->columns; j++) {
        array_decode(k, array_slice(keys, j * query->dim, query->dim));
        const dot score =
            (truth_is_fine(kind) ? multiply_finely : multiply)(q, k, query->dim, may_be_exact);
        const double size = isfinite(score.size) ? score.size * k_scale : 0;
        found->z[j] = score.value * k_scale;
        found->rest[j] = score.rest;
        found->full_error[j] =
            score.is_exact ? 0
                           : (MATRIX_ADDITION * score.count + 4) * size + score.count * underflow;
        found->half_error[j] = 3 * size;
        largest = larger(size, largest);
    }
    return largest;
}
