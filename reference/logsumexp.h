/* logsumexp: m + log of the sum of e^(x - m). */
#ifndef REFERENCE_LOGSUMEXP_H
#define REFERENCE_LOGSUMEXP_H

#include "reference/answer.h"
#include "reference/base.h"
#include "reference/encoding.h"

#include <stddef.h>

bool reference_logsumexp(answer *y, format_id format, const uint32_t *x, const uint32_t *counts,
                         size_t length);

/* Over the finite entries alone, in either base. With none, it gives the value of kind `empty`. */
bool logsumexp_of_finite(answer *y, log_base base, format_id format, const uint32_t *x,
                         const uint32_t *counts, size_t length, value_kind empty);

#endif
