#include "reference/normalizer.h"
#include "vectors/golden.h"
#include "vectors/plan.h"
#include "vectors/stage.h"

enum { X, MAX = STAGED_OUTPUT, SUM };

static const char *golden(const golden_question *asked) {
    return golden_outcome(reference_normalizer(asked->answers[MAX], asked->answers[SUM],
                                               golden_state(asked), asked->logits, asked->top));
}

const operation normalizer_operation = {
    .name = "normalizer",
    .summary = "a row's state (m, s), s = sum e^(x-m)",
    .tensors = {[X] = {"x", .axes = ROWS | COLUMNS},
                STAGE_TENSORS,

                [MAX] = {"max", .axes = ROWS, .format = AS_STATE_MAX},
                [SUM] = {"sum", .axes = ROWS, .format = AS_STATE_SUM}},
    .first_output = MAX,
    .main = SUM,
    .maximum = MAX,
    .stage = STAGED_TERMS,
    .traits = OP_SUMS | OP_PLAIN_SUM | OP_EMPTY_ROWS,
    .conventions = 1 << CONVENTION_SUBNORMALS,
    .golden = golden,
    .plan = plan_rows};
