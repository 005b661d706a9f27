/* softmax and log_softmax. */
#pragma once

#include "reference/answer.h"
#include "reference/logits.h"

#ifdef __FRAMAC__
#include "proofs/logic/softmax.h"
#endif

/* Fills y[0 .. row.length). `top` is logits_top(). Under `masked_is_zero` a row of -inf gives
 * zeros, or their logarithms; otherwise NaN. Logarithms are not scaled. */
/*@ requires is_logits(row) && is_anchor(row, top) && exact(to.scale) > 0;
    requires \valid(y + (0 .. row.length - 1));
    assigns y[0 .. row.length - 1];
    ensures \result != 0 ==> is_softmax(y, to, row, top, masked_is_zero, logarithmic);
*/
bool reference_softmax(answer *y, scaled_format to, logits row, size_t top, bool masked_is_zero,
                       bool logarithmic);
