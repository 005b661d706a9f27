/* Holds the judge's estimates to the reference. Each function is false, with an internal error, if
 * they disagree. */
#pragma once

#include "harness/judge/oracle.h"

/* How many terms the reference may work out to confirm one row: of a suite, of which there are
 * thousands, and of a user's own. */
enum { CONFIRM_CASE_TERMS = 64, CONFIRM_OWN_TERMS = 4096 };

#define ANY_COLUMN SIZE_MAX

/* Confirms row `number` of the oracle, which `row` holds. One that takes more than `most_terms` is
 * cut into pieces: the reference answers the piece that holds `column`, or by default the maximum,
 * and the row's estimate must follow from those of its pieces. */
bool confirm_row(confirmation *done, const batch *row, oracle *truth, size_t number, size_t column,
                 size_t most_terms, reason *why);

/* Whether the judge has left estimates for its caller to confirm. */
bool confirm_is_due(const judgement *found, const operation *op);

/* Confirms a seeded row of a case, once for all the kernels that share the oracle. */
bool confirm_case(judgement *found, const batch *inputs, oracle *truth, uint64_t seed, reason *why);
