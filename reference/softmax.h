/* softmax and log_softmax. Each fills y[0 .. length). */
#ifndef REFERENCE_SOFTMAX_H
#define REFERENCE_SOFTMAX_H

#include "reference/answer.h"
#include "reference/format.h"

#include <stddef.h>

/* Under `masked_is_zero` a row of -inf gives zeros, or their logarithms; otherwise NaN. */
bool reference_softmax(answer *y, format_id format, const uint32_t *x, const uint32_t *counts,
                       size_t length, bool masked_is_zero);

bool reference_log_softmax(answer *y, format_id format, const uint32_t *x, const uint32_t *counts,
                           size_t length, bool masked_is_zero);

#endif
