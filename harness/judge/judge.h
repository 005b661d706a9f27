/* The judge: a pure function of inputs, outputs and a contract. docs/bounds.md derives its bounds.
 */
#pragma once

#include "harness/judge/oracle.h"

/* Judges the outputs of `data`, whose sizes are valid, and adds them to `found`, which starts
 * zeroed. Rows are numbered on from found->rows, so a file can be judged piece by piece. `truth` is
 * NULL, or the oracle of the same inputs. False if there is no verdict to be had, as when memory is
 * short. */
bool judge_batch(judgement *found, const contract *claim, const batch *data, oracle *truth,
                 reason *why);

/* The same for inputs that are the oracle's rows, over and over. */
bool judge_repeats(judgement *found, const contract *claim, const batch *data, oracle *truth,
                   reason *why);

/* For an operation's own judge: the outputs of one row that are numbers. The row is not counted. */
bool judge_numbers(judgement *found, const contract *claim, const batch *row, reason *why);

/* Whether no row fails, which is quicker to find than a judgement. */
bool judge_passes(const contract *claim, const batch *row, oracle *truth);

/* Whether an output says nothing: beside a sum that is NaN, the rest of a state is not judged. */
bool judge_ignores(const batch *data, tensor_id tensor, size_t row);

/* Judges the state that a chain of `steps` calls ended with, as the answer to all that was
 * fed. Its rows were counted when the calls were judged, so only failures are added. */
bool judge_chain(judgement *found, const contract *claim, const batch *data, size_t steps,
                 reason *why);

/* The least and the greatest output that the contract allows for each element of output `tensor` of
 * the one row of `data`, taken alone. *conclusive is false if the bound says nothing. */
bool judge_range(double *least, double *greatest, bool *conclusive, const contract *claim,
                 const batch *data, tensor_id tensor, reason *why);
