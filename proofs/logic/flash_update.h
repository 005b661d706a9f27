/* What a flash update is. */
#pragma once

#include "proofs/logic/state.h"

/*@ // The p of a tile whose new maximum is m.
    predicate are_powers{In, Out}(answer *p, scaled_format g, integer f, uint64_t *x, integer n,
                                  real m) =
      \forall integer i; 0 <= i < n ==>
        answers{Out}(p + i, g.format, kind_of(f, \at(x[i], In)) == KIND_FINITE
                                 ? times(power(BASE_E, value_of(f, \at(x[i], In)) - m),
   exact(g.scale)) : 0);

    // The new maximum is m, and the earlier to.state, if `filled`, was (old_m, old_s).
    predicate is_update{In, Out}(answer *p, flash_answers *out, flash_formats to,
                                 ROW_PARAMETERS, integer n, real m,
                                 boolean filled, real old_m, real old_s) =
      are_powers{In, Out}(p, to.p, f, x, n, m) &&
      answers{Out}(\at(&out->rescale, Out), to.rescale,
                   filled ? power(BASE_E, old_m - m) : 0) &&
      answers_state{Out}(\at(&out->max, Out), \at(&out->sum, Out), to.state, m,
                         (filled ? moved(BASE_E, old_s, old_m, m) : 0) +
                         total{In}(BASE_E, ROW, n, m));

    predicate is_special_update(answer *p, flash_answers *out, flash_formats to, integer n,
                                boolean broken) =
      all_give(p, n, to.p.format, broken ? KIND_NAN : KIND_FINITE) &&
      gives(&out->rescale, to.rescale, broken ? KIND_NAN : KIND_FINITE) &&
      (broken ? gives_broken(&out->max, &out->sum, to.state)
              : gives_empty(&out->max, &out->sum, to.state));

    logic real new_maximum(ROW_PARAMETERS, integer n, boolean filled, real old_m) =
      filled && (top_of(ROW, n) < 0 || maximum(ROW, n) < old_m) ? old_m : maximum(ROW, n);

    predicate is_flash_update{In, Out}(answer *p, flash_answers *out, flash_formats to,
                                       integer m, integer s, ROW_PARAMETERS, integer n) =
      \let filled = is_filled_state(to.state, m, s);
      \let old_m = value_of(to.state.max, m);
      is_poisoned{In}(f, x, n) || is_broken_state(to.state, m, s)
        ? is_special_update{Out}(p, out, to, n, \true) :
      is_masked{In}(f, x, n) && !filled
        ? is_special_update{Out}(p, out, to, n, \false)
        : is_update{In, Out}(p, out, to, ROW, n, new_maximum{In}(ROW, n, filled, old_m), filled,
                             old_m, value_of(to.state.sum, s));

    predicate is_kind_of_tile(integer kind, integer f, uint64_t *x, integer n) =
      is_poisoned(f, x, n) ? kind == KIND_NAN :
      is_masked(f, x, n) ? kind == KIND_MINUS_INFINITY : kind == KIND_FINITE;

    predicate is_tile_max{In, Out}(answer *y, integer format, ROW_PARAMETERS, integer n) =
      is_poisoned{In}(f, x, n) ? gives{Out}(y, format, KIND_NAN) :
      is_masked{In}(f, x, n) ? gives{Out}(y, format, KIND_MINUS_INFINITY)
                             : answers{Out}(y, format, maximum{In}(ROW, n));

    predicate are_flash_outputs(answer *p, flash_answers *out, uint64_t *x, integer n) =
      \valid(p + (0 .. n - 1)) && \valid(out) &&
      \separated(p + (0 .. n - 1), out, x + (0 .. n - 1));
*/

#define UPDATED(out) FIELDS(&out->max), FIELDS(&out->sum), FIELDS(&out->rescale)
