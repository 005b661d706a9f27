/* What softmax and log_softmax are. */
#pragma once

#include "proofs/logic/rounding.h"
#include "proofs/logic/row.h"

/*@ // The result for one entry of a row whose state is (m, s).
    predicate is_softmax_entry(answer *y, integer f, integer x, real m, real s, integer log) =
      !is_finite(f, x) ? gives(y, f, log != 0 ? KIND_MINUS_INFINITY : KIND_FINITE) :
      log != 0 ? answers(y, f, (value_of(f, x) - m) - logarithm(BASE_E, s))
               : answers(y, f, over(power(BASE_E, value_of(f, x) - m), s));

    predicate is_softmax{In, Out}(answer *y, ROW_PARAMETERS, integer n, integer masked_is_zero,
                                  integer log) =
      is_poisoned{In}(f, x, n) ? all_give{Out}(y, n, f, KIND_NAN) :
      is_masked{In}(f, x, n)
        ? all_give{Out}(y, n, f, masked_is_zero == 0 ? KIND_NAN :
                                 log != 0 ? KIND_MINUS_INFINITY : KIND_FINITE)
        : \forall integer i; 0 <= i < n ==>
            is_softmax_entry{Out}(y + i, f, \at(x[i], In), maximum{In}(ROW, n),
                                  normalizer_of{In}(BASE_E, ROW, n), log);

    predicate is_output_row(answer *y, uint32_t *x, uint32_t *w, integer n) =
      \valid(y + (0 .. n - 1)) && \separated(y + (0 .. n - 1), x + (0 .. n - 1)) &&
      (w == \null || \separated(y + (0 .. n - 1), w + (0 .. n - 1)));
*/
