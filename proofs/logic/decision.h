/* What it means for a kernel's result to be within its bound. */
#pragma once

#include "proofs/logic/factor.h"

/*@ // Some value from `low` to `high` rounds to the key, or is flushed to it.
    predicate may_give(integer f, real low, real high, integer key, bounded_result r) =
      reaches(f, low, high, key) ||
      (r.flushes != 0 && key == 0 && low <= high && low <= scaled(1, r.flushed_exponent) &&
       high >= scaled(-1, r.flushed_exponent));

    predicate is_truth(answer y, integer f, real v) =
      is_answer(y.bits, y.negative != 0 ? -y.significand : y.significand, y.exponent, f, v);

    predicate is_within(bounded_result r, integer f, real c, real y) =
      may_give(f, times(y - exact(r.below), c) - exact(r.absolute),
               times(y + exact(r.above), c) + exact(r.absolute), key_of(f, r.bits), r);

    // NaN and the infinities must be given as they are. A real truth is any y that the reference's
    // answer can stand for.
    predicate is_allowed(bounded_result r, integer f, real c) =
      r.truth.is_real == 0 ? kind_of(f, r.bits) == kind_of(f, r.truth.bits) :
      \forall real y; is_truth(r.truth, f, y) ==> is_within(r, f, c, y);
*/
