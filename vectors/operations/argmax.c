#include "vectors/operations/argmax.h"

#include "vectors/golden.h"
#include "vectors/plan.h"

static const char *golden(const golden_question *asked) {
    const batch *row = &asked->row;
    if (row->columns == 0 || row->columns > INT32_MAX) {
        return "argmax needs from 1 to 2^31 - 1 columns";
    }
    const size_t index = reference_argmax(row->kind.format, asked->words[ARGMAX_X], row->columns,
                                          argmax_rules_of(row->kind.convention));
    *asked->answers[ARGMAX_Y] = golden_index(index);
    return NULL;
}

static void draw_odd_index(draft *row) {
    draft_fill(row, number_from_fixed(row->format, -FIXED_ONE));
    const size_t odd_columns = row->length / 2;
    draft_set(row, odd_columns == 0 ? 0 : 2 * (odd_columns - 1 - row->index % odd_columns) + 1,
              FIXED_ONE);
}

const recipe recipe_odd_index = {.name = "odd-index",
                                 .hunts =
                                     "An index that passes through a float or a short integer.",
                                 .only = &argmax_operation,
                                 .least_rows = 2,
                                 .ample_rows = 4,
                                 .draw = draw_odd_index};

const recipe *const argmax_mixed[MIXED_MEMBERS] = {
    &recipe_spike,       &recipe_ties,  &recipe_nan,       &recipe_neighbours,
    &recipe_masked_row,  &recipe_zeros, &recipe_many_nans, &recipe_subnormals,
    &recipe_finite_mask, &recipe_wild,  &recipe_flat,      &recipe_lone};

static void plan_cases(planner *plan) {
    plan_rows(plan);
    const size_t past_f32 = (size_t)16 * MILLION + 2;
    const size_t columns = planner_served_width(plan, past_f32, true);
    if (plan->level == SUITE_HUGE && columns >= past_f32) {
        planner_add(
            plan,
            (case_spec){.recipe = &recipe_odd_index, .rows = 1, .parts = 1, .columns = columns});
    }
}

const operation argmax_operation = {
    .name = "argmax",
    .summary = "the index of the maximum",
    .tensors = {[ARGMAX_X] = {"x", .axes = ROWS | COLUMNS},
                [ARGMAX_Y] = {"y", .axes = ROWS, .format = AS_INDEX}},
    .first_output = ARGMAX_Y,
    .main = ARGMAX_Y,
    .conventions = 1 << CONVENTION_TIES | 1 << CONVENTION_NAN | 1 << CONVENTION_SUBNORMALS,
    .golden = golden,
    .plan = plan_cases,
    .mixed = argmax_mixed};
