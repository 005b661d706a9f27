/* The list of recipes, and the recipe that mixes them. */
#include "vectors/recipes/recipe.h"

const recipe *const recipe_catalogue[] = {&recipe_mixed,
                                          &recipe_normal,
                                          &recipe_log_probabilities,
                                          &recipe_flat,
                                          &recipe_plateau,
                                          &recipe_ramp,
                                          &recipe_repeated,
                                          &recipe_spike,
                                          &recipe_dominant,
                                          &recipe_comb,
                                          &recipe_ties,
                                          &recipe_odd_index,
                                          &recipe_lone,
                                          &recipe_sparse,
                                          &recipe_masked_prefix,
                                          &recipe_masked_suffix,
                                          &recipe_stripes,
                                          &recipe_masked_row,
                                          &recipe_finite_mask,
                                          &recipe_nan,
                                          &recipe_many_nans,
                                          &recipe_infinity,
                                          &recipe_zeros,
                                          &recipe_subnormals,
                                          &recipe_binades,
                                          &recipe_offset,
                                          &recipe_wild,
                                          &recipe_gaps,
                                          &recipe_neighbours,
                                          &recipe_midpoint,
                                          &recipe_weights,
                                          &recipe_earlier_state,
                                          &recipe_halfway_sum,
                                          &recipe_cancelling,
                                          &recipe_output_range,
                                          &recipe_gpt2_logits,
                                          &recipe_gpt2_attention,
                                          &recipe_nan_output,
                                          &recipe_every_lane,
                                          &recipe_every_block,
                                          NULL};

/* The most telling first, since the widest cases have room for a row or two. */
static const recipe *const for_sums[MIXED_MEMBERS] = {
    &recipe_comb,          &recipe_spike,      &recipe_nan,
    &recipe_sparse,        &recipe_masked_row, &recipe_finite_mask,
    &recipe_ramp,          &recipe_infinity,   &recipe_log_probabilities,
    &recipe_masked_prefix, &recipe_offset,     &recipe_gaps};

static void draw_mixed(draft *row) {
    const size_t index = row->index;
    const recipe *const *members =
        row->row.kind.op->mixed != NULL ? row->row.kind.op->mixed : for_sums;
    row->index = index / MIXED_MEMBERS;
    members[index % MIXED_MEMBERS]->draw(row);
    row->index = index;
}

const recipe recipe_mixed = {
    .name = "mixed",
    .hunts = "A fault that needs this width, this placement in memory or this many rows.",
    .least_rows = MIXED_MEMBERS,
    .ample_rows = (size_t)3 * MIXED_MEMBERS,
    .draw = draw_mixed};

const recipe recipe_empty = {
    .name = "empty",
    .hunts = "A launch that fails, or touches memory, when there are no rows or no columns.",
    .draw = draw_mixed};
