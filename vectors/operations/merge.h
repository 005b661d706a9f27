/* The tensors of merge. */
#ifndef VECTORS_OPERATIONS_MERGE_H
#define VECTORS_OPERATIONS_MERGE_H

enum { MERGE_MAX_IN, MERGE_SUM_IN, MERGE_MAX, MERGE_SUM };

#endif
