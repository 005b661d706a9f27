#include "reference/softmax.h"
#include "vectors/golden.h"
#include "vectors/plan.h"

enum { X, Y };

static const char *golden(const golden_question *asked) {
    const signature *kind = &asked->row.kind;
    return golden_outcome(reference_softmax(
        asked->for_each, kind->format, asked->x.values, asked->x.counts, asked->x.count,
        kind->convention[CONVENTION_MASKED_ROW] == MASKED_GIVES_ZERO));
}

const operation softmax_operation = {
    .name = "softmax",
    .summary = "e^(x-m) / sum e^(x-m), where m is the row's maximum",
    .tensors = {[X] = {"x", .axes = ROWS | COLUMNS},
                [Y] = {"y", .axes = ROWS | COLUMNS, .overwrites = "x"}},
    .first_output = Y,
    .main = Y,
    .traits = OP_SUMS | OP_PLAIN_SUM | OP_PROBABILITIES | OP_EMPTY_ROWS,
    .conventions = 1 << CONVENTION_MASKED_ROW | 1 << CONVENTION_SUBNORMALS,
    .golden = golden,
    .plan = plan_rows};
