/* softmax and log_softmax. Each fills y[0 .. length). */
#pragma once

#include "reference/answer.h"
#include "reference/format.h"

#include <stddef.h>

#ifdef __FRAMAC__
#include "proofs/logic/softmax.h"
#endif

/* Under `masked_is_zero` a row of -inf gives zeros, or their logarithms; otherwise NaN. */
/*@ requires is_row(x, counts, length) && is_output_row(y, x, counts, length);
    assigns y[0 .. length - 1];
    ensures \result != 0 ==>
      is_softmax{Pre, Post}(y, COUNTED(format, x, counts), length, masked_is_zero, 0);
*/
bool reference_softmax(answer *y, format_id format, const uint32_t *x, const uint32_t *counts,
                       size_t length, bool masked_is_zero);

/*@ requires is_row(x, counts, length) && is_output_row(y, x, counts, length);
    assigns y[0 .. length - 1];
    ensures \result != 0 ==>
      is_softmax{Pre, Post}(y, COUNTED(format, x, counts), length, masked_is_zero, 1);
*/
bool reference_log_softmax(answer *y, format_id format, const uint32_t *x, const uint32_t *counts,
                           size_t length, bool masked_is_zero);
