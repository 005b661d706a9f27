#include "reference/softmax.h"
#include "vectors/golden.h"
#include "vectors/plan.h"
#include "vectors/stage.h"

enum { X, Y = STAGED_OUTPUT };

static const char *golden(const golden_question *asked) {
    return golden_outcome(reference_softmax(asked->for_each, golden_format(asked, Y), asked->logits,
                                            asked->top, golden_masks_to_zero(asked), false));
}

const operation softmax_operation = {
    .name = "softmax",
    .summary = "e^(x-m) / sum e^(x-m), where m is the row's maximum",
    .tensors = {[X] = {"x", .axes = ROWS | COLUMNS},
                STAGE_TENSORS,

                [Y] = {"y", .axes = ROWS | COLUMNS, .format = AS_OUTPUT, .overwrites = "x"}},
    .first_output = Y,
    .main = Y,
    .stage = STAGED_TERMS,
    .traits = OP_SUMS | OP_PLAIN_SUM | OP_PROBABILITIES | OP_EMPTY_ROWS | OP_LINEAR,
    .conventions = 1 << CONVENTION_MASKED_ROW | 1 << CONVENTION_SUBNORMALS,
    .golden = golden,
    .plan = plan_rows};
