/* Exponentials and their sum in doubles, with the same bits on every machine. v is 2^-53. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* term = base^(x - maximum) within 4v, or 0 below e^-700; distance = -log term within 3v. The
 * maximum is finite, and no x is above it. `term` may be `x`. */
void exponentials_find(double *term, double *distance, const double *x, size_t count,
                       double maximum, bool base_2);

/* The sum of terms that are not negative, within v + (count * v)^2. */
double exponentials_total(const double *term, size_t count);
