/* What the state (m, s) of a row, of a merge and of a flash update is. */
#pragma once

#include "proofs/logic/rounding.h"
#include "proofs/logic/row.h"

/*@ predicate is_broken_pair(integer f, integer g, integer m, integer s) =
      kind_of(f, m) == KIND_NAN || kind_of(f, m) == KIND_PLUS_INFINITY ||
      !is_finite(g, s) || value_of(g, s) < 0;
    predicate is_broken_state(state_formats state, integer m, integer s) =
      is_broken_pair(state.max, state.sum, m, s);
    predicate has_broken_state(state_formats state, uint64_t *m, uint64_t *s, integer n) =
      \exists integer i; 0 <= i < n && is_broken_state(state, m[i], s[i]);

    logic boolean is_filled_state(state_formats state, integer m, integer s) =
      kind_of(state.max, m) == KIND_FINITE && value_of(state.sum, s) > 0;

    predicate are_outputs(answer *max, answer *sum) =
      \valid(max) && \valid(sum) && \separated(max, sum);

    predicate gives_broken(answer *max, answer *sum, state_formats state) =
      gives(max, state.max, KIND_NAN) && gives(sum, state.sum, KIND_NAN);

    predicate gives_empty(answer *max, answer *sum, state_formats state) =
      gives(max, state.max, KIND_MINUS_INFINITY) && gives(sum, state.sum, KIND_FINITE);

    predicate answers_state(answer *max, answer *sum, state_formats state, real m, real s) =
      answers(max, state.max, m) && answers(sum, state.sum, s);

    predicate is_state_of{In, Out}(answer *max, answer *sum, state_formats state, ROW_PARAMETERS,
                                   integer n) =
      (\exists integer i; 0 <= i < n && present{In}(ROW, i))
        ? answers_state{Out}(max, sum, state, maximum{In}(ROW, n),
                             normalizer_of{In}(BASE_E, ROW, n))
        : gives_empty{Out}(max, sum, state);
*/
