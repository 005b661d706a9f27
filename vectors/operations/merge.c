#include "vectors/operations/merge.h"

#include "reference/merge.h"
#include "vectors/golden.h"
#include "vectors/plan.h"

static const char *golden(const golden_question *asked) {
    return golden_outcome(reference_merge(asked->answers[MERGE_MAX], asked->answers[MERGE_SUM],
                                          golden_state(asked), asked->words[MERGE_MAX_IN],
                                          asked->words[MERGE_SUM_IN], asked->row.columns));
}

const operation merge_operation = {
    .name = "merge",
    .summary = "states to one: m = max m_i, s = sum s_i e^(m_i-m)",
    .tensors = {[MERGE_MAX_IN] = {"max_in", .axes = ROWS | COLUMNS, .format = AS_STATE_MAX},
                [MERGE_SUM_IN] = {"sum_in", .axes = ROWS | COLUMNS, .format = AS_STATE_SUM,
                                  .plain = 1},
                [MERGE_MAX] = {"max", .axes = ROWS, .format = AS_STATE_MAX, .feeds = "max_in"},
                [MERGE_SUM] = {"sum", .axes = ROWS, .format = AS_STATE_SUM, .feeds = "sum_in"}},
    .first_output = MERGE_MAX,
    .main = MERGE_SUM,
    .maximum = MERGE_MAX,
    .traits = OP_SUMS | OP_WEIGHTS | OP_EMPTY_ROWS,
    .conventions = 1 << CONVENTION_SUBNORMALS,
    .chain_result = &merge_operation,
    .golden = golden,
    .plan = plan_rows,
    .draw = states_draw_sums};
