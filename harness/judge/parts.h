/* What the rules of operations on attention parts share: their output is a weighted mean. */
#pragma once

#include "harness/judge/rules.h"
#include "harness/judge/terms.h"

typedef struct {
    fine_logits logits; /* with the weights of the sum */
    const double *term; /* without those weights */
    const double *distance;
    bool is_normalized; /* an output is multiplied by its weight */
} parts_row;

/* Sets the first output, of a row whose facts are known. `work` holds a double for each column. */
void parts_average(row_truth *truth, const batch *data, const parts_row *parts, double *work);

/* The same for a special row: `value` throughout. */
void parts_fill(row_truth *truth, const batch *data, double value);

/* Its bound, if the sum has the relative error `sum`. */
bound parts_bound(const arithmetic *steps, const row_facts *facts, double depth, double sum);
