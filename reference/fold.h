/* What the operations on states share: special ones, and folding terms into one. */
#pragma once

#include "reference/rounding.h"
#include "reference/state.h"
#include "reference/terms.h"

/*@ assigns \nothing;
    ensures \result != 0 <==> is_broken_state(state, max, sum);
*/
bool fold_is_broken(state_formats state, uint64_t max, uint64_t sum);

/*@ requires \valid_read(maxima + (0 .. length - 1)) && \valid_read(sums + (0 .. length - 1));
    assigns \nothing;
    ensures \result != 0 <==> has_broken_state(state, maxima, sums, length);
*/
bool fold_has_broken(state_formats state, const uint64_t *maxima, const uint64_t *sums,
                     size_t length);

/* The state (NaN, NaN) if `broken`, and otherwise (-inf, 0). */
/*@ requires are_outputs(max, sum);
    assigns FIELDS(max), FIELDS(sum);
    ensures broken != 0 ? gives_broken(max, sum, state) : gives_empty(max, sum, state);
*/
void fold_special(answer *max, answer *sum, state_formats state, bool broken);

/* The state with maximum `peak` that holds the row and the state (old_max, old_sum). */
/*@ requires are_outputs(max, sum) && readable(row);
    assigns FIELDS(max), FIELDS(sum);
    ensures \result != 0 ==> answers_state(max, sum, state, exact(peak),
      \old(total(BASE_E, ROW_OF(row), row.length, exact(peak))) +
      moved(BASE_E, exact(old_sum), exact(old_max), exact(peak)));
*/
bool fold_state(answer *max, answer *sum, state_formats state, terms row, dyadic peak,
                dyadic old_max, dyadic old_sum);
