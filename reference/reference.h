/* The right answer to each operation, for one row.
 *
 * Inputs are bit patterns, one a word. `counts` says how often each entry occurs in the row, at
 * least once, or is NULL for once each. Outputs overlap nothing. A function that returns a bool
 * returns false if it reached the precision cap, and its outputs then mean nothing. All are safe
 * to call from several threads, and need MPFR's default exponent range. */
#pragma once

#include "reference/argmax.h"
#include "reference/attention.h"
#include "reference/backward.h"
#include "reference/cross_entropy.h"
#include "reference/flash_update.h"
#include "reference/logsumexp.h"
#include "reference/merge.h"
#include "reference/merge_attention.h"
#include "reference/merge_partials.h"
#include "reference/normalizer.h"
#include "reference/softmax.h"
#include "reference/topk.h"
