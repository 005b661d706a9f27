/* merge: several states to one. */
#pragma once

#include "reference/state.h"

/*@ requires are_outputs(max, sum) && state.sum != FORMAT_COUNT;
    requires \valid_read(maxima + (0 .. length - 1)) && \valid_read(sums + (0 .. length - 1));
    assigns FIELDS(max), FIELDS(sum);
    ensures broken: \old(has_broken_state(state, maxima, sums, length)) ==>
      gives_broken(max, sum, state);
    ensures state: \old(!has_broken_state(state, maxima, sums, length)) && \result != 0 ==>
      is_state_of{Pre, Post}(max, sum, state, state.max, maxima, state.sum, sums, length);
*/
bool reference_merge(answer *max, answer *sum, state_formats state, const uint64_t *maxima,
                     const uint64_t *sums, size_t length);
