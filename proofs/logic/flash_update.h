/* What a flash update is. */
#pragma once

#include "proofs/logic/state.h"

/*@ // The p of a tile whose new maximum is m.
    predicate are_powers{In, Out}(answer *p, integer f, uint32_t *x, integer n, real m) =
      \forall integer i; 0 <= i < n ==>
        answers{Out}(p + i, f, kind_of(f, \at(x[i], In)) == KIND_FINITE
                                 ? power(BASE_E, value_of(f, \at(x[i], In)) - m) : 0);

    // The new maximum is m, and the earlier state, if `filled`, was (old_m, old_s).
    predicate is_update{In, Out}(answer *p, flash_answers *out, state_formats state,
                                 ROW_PARAMETERS, integer n, real m,
                                 boolean filled, real old_m, real old_s) =
      are_powers{In, Out}(p, f, x, n, m) &&
      answers{Out}(\at(&out->rescale, Out), state.sum,
                   filled ? power(BASE_E, old_m - m) : 0) &&
      answers_state{Out}(\at(&out->max, Out), \at(&out->sum, Out), state, m,
                         (filled ? moved(BASE_E, old_s, old_m, m) : 0) +
                         total{In}(BASE_E, ROW, n, m));

    predicate is_special_update(answer *p, flash_answers *out, state_formats state, integer f,
                                integer n, boolean broken) =
      all_give(p, n, f, broken ? KIND_NAN : KIND_FINITE) &&
      gives(&out->rescale, state.sum, broken ? KIND_NAN : KIND_FINITE) &&
      (broken ? gives_broken(&out->max, &out->sum, state)
              : gives_empty(&out->max, &out->sum, state));

    logic real new_maximum(ROW_PARAMETERS, integer n, boolean filled, real old_m) =
      filled && (top_of(ROW, n) < 0 || maximum(ROW, n) < old_m) ? old_m : maximum(ROW, n);

    predicate is_flash_update{In, Out}(answer *p, flash_answers *out, state_formats state,
                                       integer m, integer s, ROW_PARAMETERS, integer n) =
      \let filled = is_filled_state(state, m, s);
      \let old_m = value_of(state.max, m);
      is_poisoned{In}(f, x, n) || is_broken_state(state, m, s)
        ? is_special_update{Out}(p, out, state, f, n, \true) :
      is_masked{In}(f, x, n) && !filled
        ? is_special_update{Out}(p, out, state, f, n, \false)
        : is_update{In, Out}(p, out, state, ROW, n, new_maximum{In}(ROW, n, filled, old_m), filled,
                             old_m, value_of(state.sum, s));

    predicate is_kind_of_tile(integer kind, integer f, uint32_t *x, integer n) =
      is_poisoned(f, x, n) ? kind == KIND_NAN :
      is_masked(f, x, n) ? kind == KIND_MINUS_INFINITY : kind == KIND_FINITE;

    predicate is_tile_max{In, Out}(answer *y, integer format, ROW_PARAMETERS, integer n) =
      is_poisoned{In}(f, x, n) ? gives{Out}(y, format, KIND_NAN) :
      is_masked{In}(f, x, n) ? gives{Out}(y, format, KIND_MINUS_INFINITY)
                             : answers{Out}(y, format, maximum{In}(ROW, n));

    predicate are_flash_outputs(answer *p, flash_answers *out, uint32_t *x, integer n) =
      \valid(p + (0 .. n - 1)) && \valid(out) &&
      \separated(p + (0 .. n - 1), out, x + (0 .. n - 1));
*/

#define UPDATED(out) FIELDS(&out->max), FIELDS(&out->sum), FIELDS(&out->rescale)
