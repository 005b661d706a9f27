/* The tensors of argmax, and its conventions as the reference takes them. */
#pragma once

#include "reference/argmax.h"
#include "vectors/convention.h"

enum { ARGMAX_X, ARGMAX_Y };

/* The members of the recipe `mixed` for a search. */
extern const struct recipe *const argmax_mixed[];

static inline argmax_rules argmax_rules_of(const int declared[CONVENTION_COUNT]) {
    return (argmax_rules){.last_tie_wins = declared[CONVENTION_TIES] == TIES_TO_LAST,
                          .skips_nan = declared[CONVENTION_NAN] == NAN_IS_SKIPPED,
                          .flushes_subnormals =
                              declared[CONVENTION_SUBNORMALS] == SUBNORMALS_FLUSH};
}
