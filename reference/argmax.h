/* The index of a row's maximum. */
#ifndef REFERENCE_ARGMAX_H
#define REFERENCE_ARGMAX_H

#include "reference/format.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    bool last_tie_wins;
    bool skips_nan;          /* NaN loses to everything; otherwise it beats everything */
    bool flushes_subnormals; /* magnitudes below 2^-126 count as zero */
} argmax_rules;

/* The winner of part of a row. */
typedef struct {
    int32_t rank;
    size_t index;
} argmax_partial;

/* Entries compare as their ranks do, and equal ranks tie. */
int32_t argmax_rank(format_id format, uint32_t bits, argmax_rules rules);

argmax_partial argmax_combine(argmax_partial left, argmax_partial right, bool last_tie_wins);

/* `length` is at least 1. */
size_t reference_argmax(format_id format, const uint32_t *x, size_t length, argmax_rules rules);

#endif
