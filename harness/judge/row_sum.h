/* What the rules of operations on the sum of one row share. */
#pragma once

#include "harness/judge/logits.h"
#include "harness/judge/rules.h"
#include "harness/judge/terms.h"

#include <math.h>

typedef struct {
    bool is_ordinary;                    /* otherwise the rest is not set */
    long double maximum, sum, logarithm; /* the last only if the operation takes it */
    fine_logits fine;                    /* for f64 */
    /* Unless the first output has elements, each of these lasts while `work` is left alone. */
    logit_arrays logits;
    const double *term, *distance;
} row_sum;

/* Sets the facts and the margin. An elementwise first output gets the terms and their distances. */
row_sum row_sum_find(row_truth *truth, const batch *data, double *work);

/* The truth of probabilities where it has none. `nothing` stands for a probability of zero. */
void row_sum_fill_special(row_truth *truth, const batch *data, double nothing);

/* The rule for such probabilities in words, with `masked_entry` for a row that has some -inf. */
const char *row_sum_explain(const batch *row, const char *masked_entry);

/* The bound of m + log s, in natural units. */
bound row_sum_logarithm_bound(const arithmetic *steps, const row_facts *facts, double depth);
