#include "reference/softmax.h"
#include "vectors/golden.h"
#include "vectors/plan.h"
#include "vectors/stage.h"

enum { X, Y = STAGED_OUTPUT };

static const char *golden(const golden_question *asked) {
    return golden_outcome(reference_softmax(asked->for_each, golden_format(asked, Y), asked->logits,
                                            asked->top, golden_masks_to_zero(asked), true));
}

const operation log_softmax_operation = {
    .name = "log_softmax",
    .summary = "(x-m) - log sum e^(x-m)",
    .tensors = {[X] = {"x", .axes = ROWS | COLUMNS},
                STAGE_TENSORS,

                [Y] = {"y", .axes = ROWS | COLUMNS, .format = AS_OUTPUT, .overwrites = "x"}},
    .first_output = Y,
    .main = Y,
    .stage = STAGED_TERMS,
    .traits = OP_SUMS | OP_PLAIN_SUM | OP_LOGARITHM | OP_EMPTY_ROWS,
    .conventions = 1 << CONVENTION_MASKED_ROW,
    .golden = golden,
    .plan = plan_rows};
