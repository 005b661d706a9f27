/* Reads rows of a stored tensor in the format that a problem needs. */
#pragma once

#include "harness/files/tensor.h"
#include "vectors/array.h"

/* Fills `values` with whole rows. They run along `axis`, and are counted in C order over the other
 * axes. Integers of a float's width are bit patterns. A value of another format must fit exactly,
 * and only printed numbers and parameters are rounded. */
bool tensor_read_rows(array values, const stored_tensor *stored, int axis, uint64_t first_row,
                      reading_id reading, reason *why);
