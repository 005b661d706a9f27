/* What a kernel would give if it were sound but for the state (m, s) that it arrives at. */
#ifndef HARNESS_DIAGNOSE_MODEL_H
#define HARNESS_DIAGNOSE_MODEL_H

#include "harness/diagnose/failed_row.h"

/* Beyond this distance from the maximum, a term underflows whatever its error. */
#define MODEL_FARTHEST 750.0

/* The reals that element `i` of an output, which is not NaN, may be the rounding of. */
interval model_unrounded(const failed_row *seen, slot_id slot, size_t i);

/* What element `i` of y may be before it is rounded: of softmax, log_softmax or flash_update. */
interval model_element(const failed_row *seen, partial state, size_t i);

/* Whether element `i` of an output is the rounding of something in `range`, or NaN if that is. */
bool model_rounds_to(const failed_row *seen, slot_id slot, size_t i, interval range);

/* Whether every output follows from `state`. Of merge_attention, only lse is looked at. */
bool model_fits(const failed_row *seen, partial state);

/* The same terms, summed in f32 after subtracting `shift` instead of their maximum. */
partial model_shifted(partial state, double shift);

/* If a wrong sum is all that is wrong with an ordinary row: the logarithms of the factors by which
 * it may be off, rounding errors of the sum aside. */
bool model_sum_alone(interval *log_factor, const failed_row *seen);

/* The relative error of a state's sum, which grows when its terms are far from the shift. */
double model_sum_error(const failed_row *seen, partial state);

#endif
