/* The distinct values of a row. A long row has few, and the reference need see each only once. */
#pragma once

#include "vectors/array.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    size_t count;
    uint64_t *values; /* in order of first appearance */
    uint64_t *counts;
    uint32_t *which; /* for each entry of the row, its place in `values` */
} distinct;

/* False if memory is short or the row has 2^31 entries. distinct_free() it in either case. */
bool distinct_find(distinct *found, const uint64_t *row, size_t length);
/* How many a row has, or most + 1 if it has more, or if memory is short. */
size_t distinct_count(array row, size_t most);

void distinct_free(distinct *found);
