/* The terms e^(x-m) and their sum in double arithmetic, with known errors. Below, v is 2^-53. */
#pragma once

#include "harness/judge/truth.h"

/* Sets the facts that need no arithmetic; `weight` becomes the number of live terms. */
void terms_survey(row_facts *facts, const double *x, size_t count);

/* The same for the logits of one row, as far as special values go. */
row_facts terms_survey_logits(const batch *row);

/* term = base^(x - maximum) within 4v, or 0 below e^-700; distance = -log term within 3v. The
 * maximum is finite, and no x is above it. `term` may be `x`. */
void terms_exponentials(double *term, double *distance, const double *x, size_t count,
                        double maximum, bool base_2);

/* The sum of terms that are not negative, within v + (count * v)^2. */
double terms_total(const double *term, size_t count);

/* Sets facts->sum from terms of which one is 1, and returns its natural logarithm, as accurate as
 * the other terms' sum however small that is. */
double terms_logarithm(row_facts *facts, double *term, size_t count);

/* A row_truth's margin, if its values take `count` terms and at most four more roundings. */
double terms_margin(size_t count);

void terms_fill(double *values, size_t count, double value);
