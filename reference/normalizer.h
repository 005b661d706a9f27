/* normalizer: the state of a row. */
#pragma once

#include "reference/logits.h"
#include "reference/state.h"

/*@ // With a the logit of `top`, the sum of e^(z - m) is that of e^(z - a) over e^(m - a).
    predicate is_normalizer(answer *max, answer *sum, state_formats state, logits row, integer top)
   = \let m = peak_of(row, row.length, logit_at(row, top)); answers_state(max, sum, state, m,
                    over(whole_sum(row, top), power(BASE_E, m - logit_at(row, top))));
*/

/* `top` is logits_top(). */
/*@ requires are_outputs(max, sum) && is_logits(row) && is_anchor(row, top);
    assigns FIELDS(max), FIELDS(sum);
    ensures broken: has_poison(row) ==> gives_broken(max, sum, state);
    ensures empty: !has_poison(row) && top == row.length ==> gives_empty(max, sum, state);
    ensures state: !has_poison(row) && top < row.length && \result != 0 ==>
      is_normalizer(max, sum, state, row, top);
*/
bool reference_normalizer(answer *max, answer *sum, state_formats state, logits row, size_t top);
