#include "reference/merge.h"
#include "vectors/golden.h"
#include "vectors/plan.h"

enum { X, MAX, SUM };

static const char *golden(const golden_question *asked) {
    return golden_outcome(reference_normalizer(asked->answers[MAX], asked->answers[SUM],
                                               golden_state(asked), asked->row.kind.format,
                                               asked->x.values, asked->x.counts, asked->x.count));
}

const operation normalizer_operation = {
    .name = "normalizer",
    .summary = "a row's state (m, s), s = sum e^(x-m)",
    .tensors = {[X] = {"x", .axes = ROWS | COLUMNS},
                [MAX] = {"max", .axes = ROWS, .format = AS_STATE_MAX},
                [SUM] = {"sum", .axes = ROWS, .format = AS_STATE_SUM}},
    .first_output = MAX,
    .main = SUM,
    .maximum = MAX,
    .traits = OP_SUMS | OP_PLAIN_SUM | OP_EMPTY_ROWS,
    .conventions = 1 << CONVENTION_SUBNORMALS,
    .golden = golden,
    .plan = plan_rows};
