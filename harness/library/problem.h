/* A caller's tensors, and how they become batches. */
#ifndef HARNESS_LIBRARY_PROBLEM_H
#define HARNESS_LIBRARY_PROBLEM_H

#include "harness/library/library.h"

struct rowcert_problem {
    contract claim;
    batch sizes; /* it has no tensors */
    const void *lent[SLOT_COUNT];
    bool is_set[SLOT_COUNT];
    void *wanted[SLOT_COUNT];
    char *description;
};

/* Finds a tensor by name, and checks that it has this many bytes. */
bool library_find_tensor(slot_id *slot, const rowcert_problem *problem, const char *tensor,
                         const void *data, size_t bytes, reason *why);

/* False if a tensor before slot `end` is missing. */
bool library_has_tensors(const rowcert_problem *problem, slot_id end, reason *why);

/* Unpacks the tensors before slot `end` for some rows from `first`: at least one, and few enough
 * that memory follows the row and not the tensor. batch_free() the piece in either case. */
bool library_piece(batch *piece, const rowcert_problem *problem, size_t first, slot_id end,
                   reason *why);

#endif
