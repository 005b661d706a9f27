/* What the recipes about states and parts share, and those that serve several operations. */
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
    const array sums = states_sums(row);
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
    .needs = OP_TAKES_STATES | OP_GIVES_STATE,
    .least_rows = 4,
    .ample_rows = 8,
    .draw = states_draw_equal_ends,
    .finish = finish_halfway_sum};

array states_sums(const draft *row) {
    return batch_array(&row->row, operation_tensor(row->row.kind.op, "sum_in"));
}

void states_draw_sums(draft *row) {
    const array sums = states_sums(row);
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
    const array sums = states_sums(row);
    for (size_t i = 0; i < row->length; i++) {
        array_set_bits(sums, i,
                       draft_is_long(row) && i >= 4 ? array_bits(sums, draft_below(row, 4))
                                                    : states_any_sum(row, sums.format));
    }
}

const recipe recipe_weights = {
    .name = "weights",
    .hunts = "A state neglected for its low maximum although its sum is large.",
    .needs = OP_WEIGHTS,
    .least_rows = 4,
    .ample_rows = 64,
    .draw = states_draw_spread,
    .finish = finish_weights};
