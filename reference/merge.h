/* normalizer and merge: the state of a row, and of several states. */
#ifndef REFERENCE_MERGE_H
#define REFERENCE_MERGE_H

#include "reference/state.h"

bool reference_normalizer(answer *max, answer *sum, state_formats state, format_id format,
                          const uint32_t *x, const uint32_t *counts, size_t length);

bool reference_merge(answer *max, answer *sum, state_formats state, const uint32_t *maxima,
                     const uint32_t *sums, size_t length);

#endif
