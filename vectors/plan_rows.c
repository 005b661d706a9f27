/* The suites of an operation on rows of any width. */
#include "vectors/plan.h"

static const size_band smoke_rows = {{33, 1025, 127, 4099, 7, 385, 64, 2048}, {0}, 12000, 3};
static const size_band standard_rows[] = {
    {{2, 3, 2, 4, 5, 7, 8, 9}, {0}, MILLION, 1},
    {{1, 1, 1, 1, 1, 1, 1, 1}, {0}, 16, 1},
    {{31, 129, 64, 17, 127, 65, 128, 100}, {0}, MILLION, 1},
    {{1023, 257, 512, 769, 1024, 255, 513, 1000}, {0}, 32000, 1},
    {{4097, 2047, 5000, 4096, 8193, 3001, 2049, 4095}, {0}, 32000, 6},
    {{16385, 32769, 20011, 32000, 16384, 24577, 33001, 17000}, {0}, 1, 2},
};

/* The long rows of `standard`. The first few rows of `mixed` are its most telling ones. */
static const struct {
    size_t rows, columns;
} standard_long_rows[] = {{3, 32767},  {3, 32768},  {5, 32769},  {3, 32000},
                          {4, 50257},  {1, 65535},  {2, 65536},  {12, 65537},
                          {2, 128256}, {1, 131071}, {5, 131072}, {2, 131073},
                          {1, 262144}, {5, 262147}, {1, 524289}, {2, 1049603}};

static void add_standard(planner *plan) {
    for (size_t i = 0; i < COUNT(standard_rows); i++) {
        plan_band(plan, &standard_rows[i], i);
    }
    for (size_t i = 0, columns; (columns = plan_swept_width(i, 16385)) > 0; i++) {
        plan_within(plan, plan_case(plan, &recipe_mixed, columns, i), 56000, 5);
    }
    plan_between_powers(plan, 131072, 262144);
    for (size_t i = 0; i < COUNT(standard_long_rows); i++) {
        plan_length(plan, &recipe_mixed, standard_long_rows[i].rows, standard_long_rows[i].columns);
    }
    plan_length(plan, &recipe_gpt2_logits, GPT2_LOGIT_ROWS, GPT2_VOCABULARY);
    plan_length(plan, &recipe_odd_index, 1, 65539);
    plan_length(plan, &recipe_plateau, 2, 131072);
    plan_length(plan, &recipe_every_lane, 64, 4096);
    plan_length(plan, &recipe_every_lane, 64, 16392);
    plan_length(plan, &recipe_every_block, 32, 65540);
    plan_length(plan, &recipe_every_block, 8, 131078);
    plan_length(plan, &recipe_nan, 5, 81922);
    plan_every_placement(plan, 2, 12);
    plan_every_placement(plan, 513, 12);
    plan_every_placement(plan, 1024, 12);
    plan_every_placement(plan, 4104, 4);
    plan_placed(plan, PLACED_STRIDED, 33003, 2);
    plan_placed(plan, PLACED_UNALIGNED, 33008, 2);
    plan_placed(plan, PLACED_IN_PLACE, 66001, 2);
    plan_placed(plan, PLACED_REUSED, 34001, 2);
    const recipe *const chained[] = {&recipe_mixed, &recipe_ramp,          &recipe_lone,
                                     &recipe_nan,   &recipe_masked_prefix, &recipe_masked_row,
                                     NULL};
    for (size_t i = 0; chained[i] != NULL; i++) {
        plan_chain(plan, chained[i], 16, i % 2 ? 16 : 2);
        plan_chain(plan, chained[i], 1000, i % 2 ? 3 : 8);
    }
    plan_chain(plan, &recipe_normal, 8193, 32);
    plan_standard(plan, 28);
    plan_wide_launch(plan, 66001, 600000);
    /* A GPU with two rows for each multiprocessor splits none. */
    plan_wide_launch(plan, 7174, (size_t)2 * MILLION);
    /* A kernel for short rows alone is likely to put several in a block. */
    if (planner_served_width(plan, 1025, true) <= 1024) {
        plan_many_rows(plan, PAST_A_GRID_OF_EIGHTS);
    }
}

static void add_full(planner *plan) {
    plan_full(plan, MILLION + 1);
    plan_every_recipe(plan, GPT2_VOCABULARY, 0, 4);
    plan_every_recipe(plan, 131072, 0, 3);
    plan_every_recipe(plan, 262147, 0, 1);
    plan_length(plan, &recipe_spike, 4099, 4099);
    plan_length(plan, &recipe_every_lane, 64, 131072);
    plan_length(plan, &recipe_every_block, 32, 262150);
    plan_length(plan, &recipe_comb, 257, 32771);
    plan_length(plan, &recipe_nan, 1285, 1027);
    plan_length(plan, &recipe_mixed, 2, 2 * MILLION + 5);
    const size_t wide[] = {1024, 4099, GPT2_VOCABULARY, 131072};
    for (size_t i = 0; i < COUNT(wide); i++) {
        plan_wide_launch(plan, wide[i], (size_t)9 * MILLION);
    }
}

void plan_rows(planner *plan) {
    if (plan->level != SUITE_HUGE) {
        plan_terms(plan);
    }
    if (plan->level == SUITE_SMOKE) {
        plan_smoke(plan, &smoke_rows, 2051);
        plan_length(plan, &recipe_gpt2_logits, 2, GPT2_VOCABULARY);
        plan_length(plan, &recipe_mixed, 2, 65537);
    } else if (plan->level == SUITE_STANDARD) {
        add_standard(plan);
    } else if (plan->level == SUITE_FULL) {
        add_full(plan);
    } else {
        plan_huge(plan, 4099);
    }
}
