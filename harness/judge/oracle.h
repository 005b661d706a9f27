/* The true results of one batch's inputs, worked out as they are needed and kept, so that they
 * serve every kernel. An oracle borrows the inputs, and serves one thread at a time. */
#pragma once

#include "harness/judge/truth.h"

oracle *oracle_create(const batch *inputs);
void oracle_destroy(oracle *truth);
size_t oracle_rows(const oracle *truth);

/* The truth of a row, by double arithmetic or by the reference. Both stay valid until the oracle is
 * asked about other conventions. NULL, with `why` set, if there is none. */
const row_truth *oracle_estimate(oracle *truth, const signature *kind, size_t row, reason *why);
const row_truth *oracle_reference(oracle *truth, const signature *kind, size_t row, reason *why);

/* A truth that has the correctly rounded bits, as cheaply as they can be had: its values may be the
 * estimate's. */
const row_truth *oracle_rounded(oracle *truth, const signature *kind, size_t row, reason *why);

/* Whether the reference would work out more than `most_terms` terms for the row. Its estimate has
 * been asked for. */
bool oracle_is_costly(oracle *truth, size_t row, size_t most_terms);

/* Where confirm_case() keeps what it has done for these inputs. */
confirmation *oracle_confirmation(oracle *truth);

/* Zeroed memory, `bytes` for each row, in which an operation with a judge of its own keeps what it
 * has worked out. NULL if memory is short. */
void *oracle_notes(oracle *truth, size_t bytes);

/* Forgets everything, and turns to other inputs of the same shape. */
void oracle_reuse(oracle *truth, const batch *inputs);
