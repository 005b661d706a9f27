/* The tensors of topk. */
#pragma once

#include "vectors/operations/argmax.h"
#include "vectors/stage.h"

enum { TOPK_X, TOPK_BIAS, TOPK_INDEX, TOPK_WEIGHT };

/* The column in one place of a row's index. A view that has no index takes the first columns. */
static inline int64_t topk_column(const batch *row, size_t slot) {
    const array index = batch_array(row, TOPK_INDEX);
    return index.data != NULL ? dtype_integer(index.format, array_bits(index, slot))
                              : (int64_t)(slot < row->columns ? slot : 0);
}

/* topk_golden.c */
const char *topk_golden(const struct golden_question *asked);

/* topk_cases.c */
void topk_plan(struct planner *plan);
void topk_draw(struct draft *row);
void topk_hunt(struct planner *plan, size_t columns);
