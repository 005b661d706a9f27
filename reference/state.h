/* A state (m, s) of the online normalizer.
 *
 * It is broken if m is NaN or +inf, or if s is NaN, infinite or negative. Otherwise it is empty if
 * s is 0 or m is -inf. A result that is broken is (NaN, NaN), and one that is empty is (-inf, 0).
 */
#pragma once

#include "reference/answer.h"
#include "reference/format.h"

#include <stddef.h>

typedef struct {
    format_id max;
    format_id sum;
} state_formats;

#ifdef __FRAMAC__
#include "proofs/logic/state.h"
#endif
