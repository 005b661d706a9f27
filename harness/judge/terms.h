/* The terms e^(x-m) and their sum in double arithmetic, with known errors. Below, v is 2^-53. */
#pragma once

#include "harness/judge/truth.h"
#include "vectors/exponentials.h"

/* Sets the facts that need no arithmetic; `weight` becomes the number of live terms. */
void terms_survey(row_facts *facts, const double *x, size_t count);

/* Sets facts->sum from terms of which one is 1, and returns its natural logarithm, as accurate as
 * the other terms' sum however small that is. */
double terms_logarithm(row_facts *facts, double *term, size_t count);

/* Sets the margin and `tiny`, for values that take `count` terms and at most four more roundings.
 */
void terms_set_margin(row_truth *truth, const signature *kind, size_t count);

/* ---- The same in long doubles, for f64 ---- */

/* Logit i is x[i] + rest[i]. `rest` and `weight` may be NULL, for zeros and for ones. */
typedef struct {
    const double *x, *rest, *weight;
    size_t count;
    double maximum, maximum_rest;
    bool base_2;
} fine_logits;

/* base^(logit - maximum), within 2^-61. */
long double terms_fine(const fine_logits *row, size_t i);

/* The weighted sum of the terms but that at `skipped`. `out` is NULL, or takes the first terms. */
long double terms_fine_total(const fine_logits *row, size_t skipped, const output_truth *out);

void terms_fill(double *values, size_t count, double value);

/* Makes every element one for which nothing but `value` will do. */
void terms_fill_special(const output_truth *output, double value);
