/* logsumexp: m + log of the sum of e^(z - m). */
#pragma once

#include "reference/answer.h"
#include "reference/logits.h"

#ifdef __FRAMAC__
#include "proofs/logic/rounding.h"
#endif

/* `top` is logits_top(). */
/*@ requires is_logits(row) && is_anchor(row, top) && \valid(y);
    assigns FIELDS(y);
    ensures nan: has_kind(row, KIND_NAN) ==> gives(y, format, KIND_NAN);
    ensures infinite: has_poison(row) && !has_kind(row, KIND_NAN) ==>
      gives(y, format, KIND_PLUS_INFINITY);
    ensures masked: !has_poison(row) && top == row.length ==> gives(y, format, KIND_MINUS_INFINITY);
    ensures finite: !has_poison(row) && top < row.length && \result != 0 ==>
      answers(y, format, logit_at(row, top) + logarithm(BASE_E, whole_sum(row, top)));
*/
bool reference_logsumexp(answer *y, format_id format, logits row, size_t top);
