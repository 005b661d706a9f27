/* What normalizer, merge and flash_update share: folding terms into a state. */
#ifndef REFERENCE_FOLD_H
#define REFERENCE_FOLD_H

#include "reference/rounding.h"
#include "reference/state.h"
#include "reference/terms.h"

bool fold_is_broken(state_formats state, uint32_t max, uint32_t sum);

/* The state (NaN, NaN) if `broken`, and otherwise (-inf, 0). */
void fold_special(answer *max, answer *sum, state_formats state, bool broken);

/* The state with maximum `peak` that holds the row and the state (old_max, old_sum). */
bool fold_state(answer *max, answer *sum, state_formats state, terms row, dyadic peak,
                dyadic old_max, dyadic old_sum);

#endif
