/* What softmax and log_softmax are. */
#pragma once

#include "proofs/logic/rounding.h"
#include "reference/logits.h"

/*@ // The result for entry i, with every exponent counted from entry `top`.
    predicate is_softmax_entry(answer *y, scaled_format to, logits row, integer i, integer top,
                               integer log) =
      \let gap = logit_at(row, i) - logit_at(row, top);
      kind_at(row, i) != KIND_FINITE
        ? gives(y, to.format, log != 0 ? KIND_MINUS_INFINITY : KIND_FINITE) :
      log != 0
        ? answers(y, to.format, gap - logarithm(BASE_E, whole_sum(row, top)))
        : answers(y, to.format,
                  over(times(power(BASE_E, gap), exact(to.scale)), whole_sum(row, top)));

    predicate are_softmax_entries(answer *y, scaled_format to, logits row, integer n, integer top,
                                  integer log) =
      \forall integer i; 0 <= i < n ==> is_softmax_entry(y + i, to, row, i, top, log);

    predicate is_softmax(answer *y, scaled_format to, logits row, integer top,
                         integer masked_is_zero, integer log) =
      has_poison(row) ? all_give(y, row.length, to.format, KIND_NAN) :
      top == row.length
        ? all_give(y, row.length, to.format, masked_is_zero == 0 ? KIND_NAN :
                                             log != 0 ? KIND_MINUS_INFINITY : KIND_FINITE)
        : are_softmax_entries(y, to, row, row.length, top, log);
*/
