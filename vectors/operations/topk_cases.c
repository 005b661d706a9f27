/* Cases for topk: the usual rows, and rows about the k-th place and the one after it. */
#include "vectors/operations/topk.h"
#include "vectors/plan.h"

/* Three more than are chosen, so that the choice is cut among them. */
static size_t contenders(const draft *row) {
    return row->row.k + 3 < row->length ? row->row.k + 3 : row->length;
}

/* A column that still has the row's floor: the one asked for, or the next such. */
static size_t free_column(const draft *row, size_t column, uint64_t floor) {
    while (row->values[column % row->length] != floor) {
        column++;
    }
    return column % row->length;
}

/* Neighbouring values in any order, where their probabilities are equal and where they are not. */
static void draw_close(draft *row) {
    static const int exponents[] = {10, 1, 6, -20};
    const uint64_t sign = row->index % 8 < 4 ? 0 : dtypes[row->format].sign;
    const uint64_t base = sign | draft_in_binade(row, row->format, exponents[row->index % 4]);
    const uint64_t floor = number_step(row->format, base, -64);
    draft_fill(row, floor);
    for (size_t i = 0; i < contenders(row); i++) {
        const size_t column = free_column(row, draft_below(row, row->length), floor);
        row->values[column] = number_step(row->format, base, (int64_t)i);
    }
}

static const recipe recipe_close = {
    .name = "close",
    .hunts = "Keys that lose their low bits, as when the index is packed into them.",
    .least_rows = 8,
    .ample_rows = 16,
    .draw = draw_close};

/* The contenders lie side by side, or a power of two apart, so that one lane or block has them. */
static void draw_crowd(draft *row) {
    const size_t count = contenders(row);
    const size_t levels = 1 + (size_t)number_bits_for(row->length / count / 2 + 1);
    const size_t stride = (size_t)1 << row->index % levels;
    const uint64_t floor = number_from_fixed(row->format, -8 * FIXED_ONE);
    const size_t start = draft_place(row);
    const bool rises = draft_below(row, 2);
    draft_fill(row, floor);
    for (size_t i = 0; i < count; i++) {
        draft_set(row, free_column(row, start + i * stride, floor),
                  (fixed)(rises ? i : count - i) * FIXED_ONE / 8);
    }
}

static const recipe recipe_crowd = {
    .name = "crowd",
    .hunts = "A lane, a wave or a block that keeps fewer than k candidates of its own.",
    .least_rows = 12,
    .ample_rows = 24,
    .draw = draw_crowd};

/* Two or three levels, so that equal values meet inside the choice and across its end. */
static void draw_levels(draft *row) {
    const uint64_t floor = number_from_fixed(row->format, -4 * FIXED_ONE);
    draft_fill(row, floor);
    for (size_t i = 0, count = row->index % 4 == 3 ? row->row.k / 2 : contenders(row); i < count;
         i++) {
        const size_t column = free_column(row, draft_below(row, row->length), floor);
        draft_set(row, column, (fixed)draft_below(row, 1 + row->index % 4) * FIXED_ONE);
    }
}

static const recipe recipe_levels = {
    .name = "levels",
    .hunts = "Equal values that are chosen, or ordered, against the declared rule.",
    .least_rows = 8,
    .ample_rows = 16,
    .draw = draw_levels};

/* Winners in k runs after one another, the first at the last column and the second at the first.
 * All but one have a probability that underflows, and all are below padding of 0. */
static void draw_winners(draft *row) {
    const size_t k = row->row.k, runs = (row->length + RUN_COLUMNS - 1) / RUN_COLUMNS;
    const uint64_t floor = number_from_fixed(row->format, -4000 * FIXED_ONE);
    draft_fill(row, floor);
    for (size_t i = 0; i < k; i++) {
        const size_t turn = (row->index * k + i) % (runs + 1);
        const size_t inner = (turn - 1) * RUN_COLUMNS + turn * 13 % RUN_COLUMNS;
        const size_t column = turn == 0 || inner >= row->length ? row->length - 1
                              : turn == 1                       ? 0
                                                                : inner;
        const fixed level = i == 0 ? -200 : -1024 - (fixed)draft_below(row, 64) * 8;
        draft_set(row, free_column(row, column, floor), level * FIXED_ONE);
    }
}

static const recipe recipe_winners = {
    .name = "winners",
    .hunts = "A run of columns that is never chosen from, padding that is, or a choice among "
             "probabilities that underflow.",
    .draw = draw_winners};

static void draw_mild(draft *row) {
    draft_noise(row, 0, row->index % 4 == 3 ? 0 : FIXED_ONE);
}

static const recipe recipe_bias = {
    .name = "bias",
    .hunts = "A bias for choosing that is ignored, added to the logits, or left in the weights.",
    .least_rows = 8,
    .ample_rows = 16,
    .draw = draw_mild};

static void draw_flat_or_mild(draft *row) {
    draft_noise(row, 0, row->index % 2 == 0 ? 0 : FIXED_ONE);
}

static const recipe recipe_close_bias = {
    .name = "close-bias",
    .hunts = "A bias, or its sum with a probability, that loses its low bits.",
    .least_rows = 4,
    .ample_rows = 8,
    .draw = draw_flat_or_mild};

/* Elsewhere it is at most a quarter of the largest probability, so that the logits still show. */
void topk_draw(draft *row) {
    if (!batch_has(&row->row, TOPK_BIAS)) {
        return;
    }
    const array bias = batch_array(&row->row, TOPK_BIAS);
    random_stream shared = row->shared;
    random_stream *source = row->row.kind.stage.shares_bias ? &shared : &row->random;
    const int small = -number_bits_for(row->length) - 4;
    const int exponents[] = {small + 3, -2, small + 5};
    const int exponent = row->method == &recipe_bias ? exponents[random_below(source, 3)] : small;
    uint64_t steps[9];
    for (int i = 0; i < 9; i++) {
        /* Close values are as near as their format allows, or as a sum in it can tell for sure. */
        const int apart = dtypes[bias.format].bytes > 2 ? 32 : 1;
        steps[i] = row->method == &recipe_close_bias
                       ? number_step(bias.format, dtype_encode(bias.format, 1), (int64_t)i * apart)
                       : dtype_encode(bias.format, ldexp(i - 4, exponent));
    }
    /* Equal logits must stay a tie. */
    const bool is_level = row->method == &recipe_levels || row->method == &recipe_ties;
    for (size_t i = 0; i < row->length; i++) {
        array_set_bits(bias, i, steps[is_level ? 7 : random_below(source, 9)]);
    }
}

static void add_with_k(planner *plan, const recipe *method, size_t rows, size_t columns, size_t k) {
    planner_add(plan, (case_spec){.recipe = method,
                                  .rows = rows,
                                  .parts = 1,
                                  .columns = columns,
                                  .k = k,
                                  .is_launched_once = method == &recipe_winners});
}

void topk_hunt(planner *plan, size_t columns) {
    size_t ks[MOST_KS];
    if (planner_ks(ks, plan->served, columns) == 0) {
        return;
    }
    const size_t every_run = (columns - 1) / RUN_COLUMNS / ks[0] + 2;
    static const size_t affordable[] = {
        [SUITE_SMOKE] = 0, [SUITE_STANDARD] = MILLION / 2, [SUITE_FULL] = (size_t)8 * MILLION};
    for (suite_id suite = SUITE_SMOKE; suite <= SUITE_FULL && suite <= plan->suite; suite++) {
        const bool reaches_all = every_run * columns <= affordable[suite];
        add_with_k(plan, &recipe_winners, reaches_all ? every_run : 1 + (ks[0] == 1), columns,
                   ks[0]);
    }
    plan_hunt(plan, &recipe_close, columns, columns > 16384 ? 1 : 4);
    if (plan->kind.weights == WEIGHTS_SOFTMAX) {
        plan_runs(plan, columns);
    }
}

void topk_plan(planner *plan) {
    const recipe *const own[] = {&recipe_mixed,  &recipe_close, &recipe_crowd,
                                 &recipe_levels, &recipe_bias,  &recipe_close_bias};
    plan_rows(plan);
    size_t ks[MOST_KS];
    size_t count = planner_ks(ks, plan->served, 2900); /* where every usual k is tried */
    count = count > 0 ? count : planner_ks(ks, plan->served, WIDEST_ROW);
    const size_t recipes =
        sizeof own / sizeof(const recipe *) - (plan->kind.declared >> TOPK_BIAS & 1U ? 0 : 2);
    const bool is_smoke = plan->level == SUITE_SMOKE;
    for (size_t i = 0; plan->level <= SUITE_STANDARD && i < (is_smoke && count > 0 ? 1 : count);
         i++) {
        /* Routers pick their code by k and by the number of experts. */
        const size_t k = ks[i], columns[] = {k + 1, 128, k, 64, 256, 2 * k + 1, 160, 384, 4099};
        for (size_t j = 0; j < (is_smoke ? 2 : COUNT(columns)) * recipes; j++) {
            add_with_k(plan, own[j % recipes], 12, columns[j / recipes], k);
        }
    }
}
