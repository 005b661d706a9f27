/* The tensors of cross_entropy. */
#pragma once

#include "vectors/stage.h"

enum {
    LOSS_X,
    LOSS_TARGET,
    LOSS_TERMS,
    LOSS_SMOOTHING = LOSS_TERMS + TERM_COUNT,
    LOSS_Z_LOSS,
    LOSS_VALUE,
    LOSS_DX
};

static inline bool cross_entropy_is_ignored(const batch *row) {
    return signature_ignores(&row->kind, batch_value(row, LOSS_TARGET, 0));
}

/* cross_entropy_cases.c */
void cross_entropy_plan(struct planner *plan);
void cross_entropy_draw(struct draft *row);
void cross_entropy_hunt(struct planner *plan, size_t columns);
