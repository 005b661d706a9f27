/* logsumexp: m + log of the sum of e^(x - m). */
#pragma once

#include "reference/answer.h"
#include "reference/base.h"
#include "reference/encoding.h"

#include <stddef.h>

#ifdef __FRAMAC__
#include "proofs/logic/rounding.h"
#include "proofs/logic/row.h"
#endif

/*@ requires is_row(x, counts, length) && \valid(y);
    assigns FIELDS(y);
    ensures nan: \old(contains(format, x, length, KIND_NAN)) ==> gives(y, format, KIND_NAN);
    ensures infinite: \old(is_poisoned(format, x, length) && !contains(format, x, length, KIND_NAN))
      ==> gives(y, format, KIND_PLUS_INFINITY);
    ensures masked: \old(is_masked(format, x, length)) ==> gives(y, format, KIND_MINUS_INFINITY);
    ensures finite: \old(!is_poisoned(format, x, length) && !is_masked(format, x, length)) &&
      \result != 0 ==>
      answers(y, format, \old(logsumexp_of(BASE_E, COUNTED(format, x, counts), length)));
*/
bool reference_logsumexp(answer *y, format_id format, const uint32_t *x, const uint32_t *counts,
                         size_t length);

/* Over the finite entries alone, in either base. With none, it gives the value of kind `empty`. */
/*@ requires is_row(x, counts, length) && \valid(y) && is_kind(empty);
    assigns FIELDS(y);
    ensures empty: \old(!contains(format, x, length, KIND_FINITE)) ==> gives(y, format, empty);
    ensures finite: \old(contains(format, x, length, KIND_FINITE)) && \result != 0 ==>
      answers(y, format, \old(logsumexp_of(base, COUNTED(format, x, counts), length)));
*/
bool logsumexp_of_finite(answer *y, log_base base, format_id format, const uint32_t *x,
                         const uint32_t *counts, size_t length, value_kind empty);
