/* An operation's inputs and results as tensors in files. */
#ifndef HARNESS_FILES_PROBLEM_H
#define HARNESS_FILES_PROBLEM_H

#include "harness/files/tensor.h"
#include "harness/judge/result.h"

typedef struct {
    contract claim;
    batch sizes; /* without tensors */
    shape form;  /* of the leading input */
    int axis;
    tensor tensors[SLOT_COUNT];
} problem;

/* The input whose shape decides those of the others. */
slot_id leading_slot(op_id op);

static inline bool slot_is_index(op_id op, slot_id slot) {
    return slot == SLOT_Y && operations[op].y_is_index;
}

/* The shape of a tensor, given that of the leading input and the axis of its rows. */
shape slot_shape(op_id op, slot_id slot, const shape *leading, int axis);

/* Sets the sizes from the leading input's shape. A negative axis counts from the last. */
bool problem_measure(problem *posed, const shape *leading, int axis, reason *why);

/* Takes a tensor if its shape is the slot's, extents of 1 apart. Its type is the caller's care. */
bool problem_attach(problem *posed, slot_id slot, const tensor *stored, reason *why);

/* Reads piece->rows rows into the piece's tensors. */
bool problem_load(batch *piece, const problem *posed, uint64_t first_row, reading_id reading,
                  reason *why);

typedef struct {
    judgement found;
    /* Rows whose printed digits fit both right and wrong values. `found` has them as inconclusive.
     */
    uint64_t unclear_rows, first_unclear_row;
    slot_id unclear_slot; /* where the first of them lacks digits */
} problem_verdict;

/* Judges a few rows at a time. */
bool problem_judge(problem_verdict *verdict, const problem *posed, reason *why);

/* Fills all of a case's result but its id, and looks for the cause of a failure. Given the kernel's
 * name, it also keeps the failing row as a reproducer. */
bool problem_record(case_result *result, profile *total, const problem *posed,
                    const judgement *found, const char *kernel, reason *why);

#endif
