/* logsumexp: m + log of the sum of e^(x - m). */
#ifndef REFERENCE_LOGSUMEXP_H
#define REFERENCE_LOGSUMEXP_H

#include "reference/answer.h"
#include "reference/format.h"

#include <stddef.h>

bool reference_logsumexp(answer *y, format_id format, const uint32_t *x, const uint32_t *counts,
                         size_t length);

#endif
