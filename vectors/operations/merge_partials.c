#include "vectors/operations/merge_partials.h"

#include "reference/merge_partials.h"
#include "vectors/operations/merge_attention.h"
#include "vectors/operations/merge_attention_golden.h"
#include "vectors/recipes/recipe.h"

static bool answer_column(answer *y, attention_column column, const golden_question *asked) {
    return reference_merge_partials(y, golden_format(asked, PARTIALS_Y).format, column,
                                    golden_masks_to_zero(asked));
}

static const char *golden(const golden_question *asked) {
    const format_id format = signature_format(&asked->row.kind, PARTIALS_MAX_IN);
    const attention_column column = {.base = BASE_E,
                                     .parts = {format, asked->words[PARTIALS_MAX_IN], format,
                                               asked->words[PARTIALS_SUM_IN], asked->row.parts},
                                     .is_normalized = asked->row.kind.has_normalized_parts};
    return merge_attention_golden(asked, column, answer_column);
}

/* An empty part has added nothing up, so its output is 0, unless that is declared to be garbage. */
static void draw_parts(draft *row) {
    const array x = batch_array(&row->row, PARTIALS_X);
    states_draw_sums(row);
    for (size_t i = 0; i < x.count; i++) {
        if (array_bits(states_sums(row), i / row->row.columns) != 0) {
            array_set_bits(x, i, number_from_fixed(x.format, draft_normal(row, FIXED_ONE)));
        } else if (row->row.kind.hides_garbage) {
            array_set_bits(x, i, i % 3 == 0 ? dtypes[x.format].infinity : draft_nan(row, x.format));
        }
    }
}

const operation merge_partials_operation = {
    .name = "merge_partials",
    .summary = "triples (output, m, s) to one output: sum w x / sum w s, w = e^(m_i-m)",
    .tensors = {[PARTIALS_X] = {"x", .axes = ROWS | PARTS | COLUMNS},
                [PARTIALS_MAX_IN] = {"max_in", .axes = ROWS | PARTS, .format = AS_F32},
                [PARTIALS_SUM_IN] = {"sum_in", .axes = ROWS | PARTS, .format = AS_F32, .plain = 1},
                [PARTIALS_Y] = {"y", .axes = ROWS | COLUMNS, .format = AS_OUTPUT}},
    .first_output = PARTIALS_Y,
    .logits = PARTIALS_MAX_IN,
    .main = PARTIALS_Y,
    .traits = OP_SUMS | OP_WEIGHTS | OP_LINEAR | OP_ON_REQUEST,
    .conventions = 1 << CONVENTION_MASKED_ROW | 1 << CONVENTION_SUBNORMALS,
    .golden = golden,
    .plan = merge_attention_plan,
    .draw = draw_parts};
