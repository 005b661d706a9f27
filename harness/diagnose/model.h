/* What a kernel would give if it were sound but for the state (m, s) that it arrives at. */
#pragma once

#include "harness/diagnose/failed_row.h"

/* Beyond this distance from the maximum, a term underflows whatever its error. */
#define MODEL_FARTHEST 750.0

/* The reals that element `i` of an output, which is not NaN, may be the rounding of. */
span model_unrounded(const failed_row *seen, tensor_id tensor, size_t i);

/* The steps of an operation's `element`: a value within a relative and an absolute error; how far
 * x is from the maximum; the error of its exponential; that exponential; and a logarithm whose
 * own part has this `size`, of a sum with a relative error `of_sum`. */
span model_around(double value, double relative, double absolute);
double model_gap(partial state, double x);
double model_term_error(const failed_row *seen, double gap);
span model_exponential(const failed_row *seen, partial state, double x);
span model_logarithm(const failed_row *seen, double value, double size, double of_sum);

/* A positive value as the kernel's arithmetic holds it, as far as overflow and underflow go. */
double model_in_range(const failed_row *seen, double value);

/* What element `i` of y may be before it is rounded. */
span model_element(const failed_row *seen, partial state, size_t i);

/* Whether element `i` of an output is the rounding of something in `range`, or NaN if that is. */
bool model_rounds_to(const failed_row *seen, tensor_id tensor, size_t i, span range);

/* Whether the outputs that a state decides follow from `state`. */
bool model_fits(const failed_row *seen, partial state);

/* The same terms, summed after subtracting `shift` instead of their maximum. */
partial model_shifted(const failed_row *seen, partial state, double shift);

/* If a wrong sum is all that is wrong with an ordinary row: the logarithms of the factors by which
 * it may be off, rounding errors of the sum aside. */
bool model_sum_alone(span *log_factor, const failed_row *seen);

/* The relative error of a state's sum, which grows when its terms are far from the shift. */
double model_sum_error(const failed_row *seen, partial state);

/* So many different results that all fit are no coincidence. */
enum { CONVINCING = 6 };

/* The logarithm of the factor by which the sum is off, and how closely the outputs tell it. */
static inline double sum_log_error(const failed_row *seen) {
    return (seen->log_factor.low + seen->log_factor.high) / 2;
}

static inline double sum_log_doubt(const failed_row *seen) {
    return (seen->log_factor.high - seen->log_factor.low) / 2 + seen->sum_error;
}

/* How much it means that a wrong state fits. Dozens are tried, so one can by chance unless the
 * outputs tell the sum far more closely than it is off. */
fit model_weigh(const failed_row *seen, partial state);
