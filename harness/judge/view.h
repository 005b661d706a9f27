/* Sets a kernel's outputs for one row beside their truth and their bounds. */
#pragma once

#include "harness/judge/chunk.h"

typedef struct {
    const contract *claim;
    size_t chain_steps;
    batch data; /* one row */
    double *got[MOST_TENSORS];
    bool is_brief;
} viewed_row;

/* Decodes the outputs into row->got. A NaN or a largest value that stands for an infinity, in a
 * format that has none or saturates, is read as that. */
void view_decode(const viewed_row *row, const row_truth *truth);

/* Room for view_rebase(): a truth, and two doubles for each value of the outputs. */
typedef struct {
    row_truth truth;
    double *values;
} rebased_truth;

/* The truth, or where the kernel's maximum may differ from the true one, the same state counted
 * from the kernel's. */
const row_truth *view_rebase(rebased_truth *room, const viewed_row *row, const row_truth *truth);

output_view view_of(const viewed_row *row, const row_truth *truth, accuracy_id accuracy,
                    tensor_id tensor);
