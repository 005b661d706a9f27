/* What the backward passes of softmax and log_softmax share. */
#pragma once

#include "vectors/stage.h"

enum { BACKWARD_Y, BACKWARD_DY, BACKWARD_SCALE, BACKWARD_LOGITS, BACKWARD_DX };

/* The forward pass was softmax(scale * logits). A kernel that takes those may work y out again. */
/* clang-format off */
#define BACKWARD_OPERATION(plain_y)                                                                \
    .tensors = {[BACKWARD_Y] = {"y", .axes = ROWS | COLUMNS, .plain = (plain_y)},                  \
                [BACKWARD_DY] = {"dy", .axes = ROWS | COLUMNS},                                    \
                [BACKWARD_SCALE] = TERM("scale", .format = AS_F32, .plain = 1),                    \
                [BACKWARD_LOGITS] = TERM("logits", .axes = ROWS | COLUMNS),                        \
                [BACKWARD_DX] = {"dx", .axes = ROWS | COLUMNS, .format = AS_OUTPUT,                \
                                 .overwrites = "dy"}},                                             \
    .first_output = BACKWARD_DX,                                                                   \
    .main = BACKWARD_DX,                                                                           \
    .conventions = 1 << CONVENTION_SUBNORMALS,                                                     \
    .golden = backward_golden,                                                                     \
    .plan = backward_plan,                                                                         \
    .draw = backward_draw,                                                                         \
    .hunt = backward_hunt,                                                                         \
    .refusal = backward_refusal,                                                                   \
    .derive = backward_derive
/* clang-format on */

enum { BACKWARD_TRAITS = OP_SUMS | OP_GRADIENT | OP_EMPTY_ROWS | OP_ON_REQUEST };

static inline bool backward_is_logarithmic(const signature *kind) {
    return operation_has(kind->op, OP_LOGARITHM);
}

const char *backward_golden(const struct golden_question *asked);
const char *backward_refusal(const batch *data);

/* softmax_backward_cases.c */
void backward_plan(struct planner *plan);
void backward_draw(struct draft *row);
void backward_hunt(struct planner *plan, size_t columns);
void backward_derive(const batch *data);
