/* The index of a row's maximum. */
#pragma once

#include "reference/format.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    bool last_tie_wins;
    bool skips_nan;          /* NaN loses to everything; otherwise it beats everything */
    bool flushes_subnormals; /* subnormals count as zero, but for those of f16 */
} argmax_rules;

/* The winner of part of a row. */
typedef struct {
    int64_t rank;
    size_t index;
} argmax_partial;

#ifdef __FRAMAC__
#include "proofs/logic/argmax.h"
#endif

/* Entries compare as their ranks do, and equal ranks tie. */
/*@ assigns \nothing;
    ensures \result == rank_of(format, bits, rules);
*/
int64_t argmax_rank(format_id format, uint64_t bits, argmax_rules rules);

/*@ assigns \nothing;
    ensures \result == combined(left, right, last_tie_wins);
*/
argmax_partial argmax_combine(argmax_partial left, argmax_partial right, bool last_tie_wins);

/* `length` is at least 1. */
/*@ requires length >= 1 && \valid_read(x + (0 .. length - 1));
    assigns \nothing;
    ensures is_argmax(format, x, length, rules, \result);
*/
size_t reference_argmax(format_id format, const uint64_t *x, size_t length, argmax_rules rules);
