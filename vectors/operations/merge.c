#include "vectors/operations/merge.h"

#include "reference/merge.h"
#include "vectors/golden.h"
#include "vectors/plan.h"

static const char *golden(const golden_question *asked) {
    return golden_outcome(reference_merge(asked->answers[MERGE_MAX], asked->answers[MERGE_SUM],
                                          golden_state(asked), asked->words[MERGE_MAX_IN],
                                          asked->words[MERGE_SUM_IN], asked->row.columns));
}

/* A masked logit becomes an empty state, of either form. NaN and +inf become a state whose sum is
 * NaN, with any of the maxima that a kernel could have left beside it. */
static void draw_sums(draft *row) {
    const array sums = batch_array(&row->row, MERGE_SUM_IN);
    const uint64_t masked = dtype_minus_infinity(row->format);
    const int top = states_top_binade(row, sums.format);
    const size_t empty_form = draft_below(row, 4); /* -inf twice as often as the others */
    uint64_t few[4];
    for (size_t i = 0; i < 4; i++) {
        few[i] = draft_in_binade(row, sums.format, top < 0 ? top : 0);
    }
    for (size_t i = 0; i < row->length; i++) {
        uint64_t *maximum = &row->values[i];
        if (*maximum == masked) {
            if (empty_form == 0 || (empty_form == 1 && draft_below(row, 2))) {
                *maximum = dtype_lowest(row->format);
            }
        } else if (number_is_finite(row->format, *maximum)) {
            array_set_bits(sums, i,
                           draft_is_long(row) ? few[draft_below(row, 4)]
                                              : draft_in_binade(row, sums.format, 0));
        } else {
            array_set_bits(sums, i, draft_nan(row, sums.format));
            if (dtype_is_nan(row->format, *maximum)) {
                const uint64_t maxima[] = {*maximum, 0, masked};
                *maximum = maxima[draft_below(row, 3)];
            }
        }
    }
}

static void finish_weights(draft *row) {
    const array sums = batch_array(&row->row, MERGE_SUM_IN);
    for (size_t i = 0; i < row->length; i++) {
        array_set_bits(sums, i,
                       draft_is_long(row) && i >= 4 ? array_bits(sums, draft_below(row, 4))
                                                    : states_any_sum(row, sums.format));
    }
}

const recipe recipe_weights = {
    .name = "weights",
    .hunts = "A state neglected for its low maximum although its sum is large.",
    .only = &merge_operation,
    .least_rows = 4,
    .ample_rows = 64,
    .draw = states_draw_spread,
    .finish = finish_weights};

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
    .traits = OP_SUMS | OP_EMPTY_ROWS,
    .conventions = 1 << CONVENTION_SUBNORMALS,
    .chain_result = &merge_operation,
    .golden = golden,
    .plan = plan_rows,
    .draw = draw_sums};
