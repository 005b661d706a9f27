/* What the recipes about states and parts share, and the one that serves any state. */
#include "vectors/recipes/recipe.h"

int states_top_binade(const draft *row, format_id format) {
    return dtypes[format].max_exponent - 2 - number_bits_for(row->length);
}

uint64_t states_any_sum(draft *row, format_id format) {
    const int fits = states_top_binade(row, format);
    const int top = fits < 40 ? fits : 40;
    const int bottom = top < -8 ? top : -8;
    return draft_in_binade(row, format, bottom + (int)draft_below(row, (size_t)(top - bottom) + 1));
}

void states_draw_spread(draft *row) {
    draft_noise(row, 0, (row->index % 2 ? 8 : 1) * FIXED_ONE);
}

void states_draw_equal_ends(draft *row) {
    draft_mask(row, 0, row->length);
    if (row->index % 2 == 1) {
        row->values[row->length / 2] = number_round(row->format, true, 1, 100);
    }
    draft_set(row, 0, draft_normal(row, FIXED_ONE));
    row->values[row->length - 1] = row->values[0];
}

/* Adds 1 to an even whole number, in the binade where only even ones are stored. The 1 is the last
 * state's sum, or beside an earlier state the last column's term. */
static void finish_halfway_sum(draft *row) {
    const operation *op = row->row.kind.op;
    if (row->row.omits_optional) {
        return;
    }
    const array sums = batch_array(&row->row, operation_tensor(op, op->tensors[op->main].feeds));
    if (operation_has(op, OP_PLAIN_SUM)) {
        draft_mask(row, 0, 1);
        row->values[row->length - 1] = 0;
        array_fill(batch_array(&row->row, operation_tensor(op, op->tensors[op->maximum].feeds)), 0);
    } else {
        array_set(sums, row->length - 1, 1);
    }
    array_set_bits(sums, 0, draft_in_binade(row, sums.format, dtypes[sums.format].precision));
}

const recipe recipe_halfway_sum = {
    .name = "halfway-sum",
    .hunts = "A sum that is truncated or rounded twice, on or a hair from a midpoint.",
    .needs = OP_TAKES_STATES,
    .least_rows = 4,
    .ample_rows = 8,
    .draw = states_draw_equal_ends,
    .finish = finish_halfway_sum};
