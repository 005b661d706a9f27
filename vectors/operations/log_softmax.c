#include "reference/softmax.h"
#include "vectors/golden.h"
#include "vectors/plan.h"

enum { X, Y };

static const char *golden(const golden_question *asked) {
    const signature *kind = &asked->row.kind;
    return golden_outcome(reference_log_softmax(
        asked->for_each, kind->format, asked->x.values, asked->x.counts, asked->x.count,
        kind->convention[CONVENTION_MASKED_ROW] == MASKED_GIVES_ZERO));
}

const operation log_softmax_operation = {
    .name = "log_softmax",
    .summary = "(x-m) - log sum e^(x-m)",
    .tensors = {[X] = {"x", .axes = ROWS | COLUMNS},
                [Y] = {"y", .axes = ROWS | COLUMNS, .overwrites = "x"}},
    .first_output = Y,
    .main = Y,
    .traits = OP_SUMS | OP_PLAIN_SUM | OP_LOGARITHM | OP_EMPTY_ROWS,
    .conventions = 1 << CONVENTION_MASKED_ROW,
    .golden = golden,
    .plan = plan_rows};
