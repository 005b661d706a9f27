/* What the rules of operations on the sum of one row share. */
#pragma once

#include "harness/judge/rules.h"
#include "harness/judge/terms.h"

#include <math.h>

/* Decodes the logits into `work` and surveys them. True if the row has an ordinary answer. */
bool row_sum_survey(row_truth *truth, const batch *data, double *work);

/* The truth of probabilities where it has none. `nothing` stands for a probability of zero. */
void row_sum_fill_special(row_truth *truth, const batch *data, double nothing);

/* The rule for such probabilities in words, with `masked_entry` for a row that has some -inf. */
const char *row_sum_explain(const batch *row, const char *masked_entry);

/* The bound of m + log s, in natural units. */
bound row_sum_logarithm_bound(const arithmetic *steps, const row_facts *facts, double depth);
