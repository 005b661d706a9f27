/* Collects the elements of some rows from a file in which they may lie far apart. */
#pragma once

#include "harness/files/tensor.h"

/* Fills `dense` with the rows' elements, each as it is stored. */
bool gather_rows(void *dense, const stored_tensor *stored, int axis, uint64_t first_row,
                 size_t rows, reason *why);
