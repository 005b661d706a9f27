/* Rows in which a few columns decide the result. Those columns move from row to row. */
#include "vectors/recipes/recipe.h"

/* A gap of 100 overflows an f32 exponential, and one of 800 an f64 exponential. */
static void draw_spike_at(draft *row, size_t column) {
    const struct { fixed floor, top; } levels[] = {{0, 800}, {-900, -20}, {-4, 100}};
    const size_t variant = draft_variant(row, 3);
    draft_noise(row, levels[variant].floor * FIXED_ONE, FIXED_ONE);
    draft_set(row, column, levels[variant].top * FIXED_ONE);
}

static void draw_spike(draft *row) {
    draw_spike_at(row, draft_place(row));
}

const recipe recipe_spike = {
    .name = "spike",
    .hunts = "A maximum that misses a column, a lane, a wave or a block, or is not subtracted.",
    .least_rows = 12,
    .ample_rows = 32,
    .stops_a_row = 1,
    .draw = draw_spike};

/* A lane, a wave or a block is a few neighbouring bits of the column. The columns here are the 64
 * windows of a de Bruijn cycle, so any six neighbouring bits take all their values in 64 rows. */
static void draw_every_lane(draft *row) {
    const uint64_t cycle = UINT64_C(0x03f79d71b4cb0a89);
    const unsigned turn = row->index % 64;
    const uint64_t window = cycle >> turn | cycle << (64 - turn) % 64;
    const size_t span = (size_t)1 << (number_bits_for(row->length + 1) - 1);
    const size_t column = window % (2 * span);
    draw_spike_at(row, column < row->length ? column : column - span);
}

const recipe recipe_every_lane = {
    .name = "every-lane",
    .hunts = "One lane, wave or block of a long row that is left out of the maximum.",
    .least_rows = 64,
    .ample_rows = 64,
    .draw = draw_every_lane};

/* Rows 0 to 2^k - 1 put the spike somewhere in each 2^k-th of the row. All else is masked but the
 * ends, which makes so many long rows quick to judge. */
static void draw_every_block(draft *row) {
    size_t first = 0;
    size_t span = row->length;
    for (size_t halves = row->index | 32; halves > 1 && span > 1; halves /= 2) {
        first += halves % 2 * (span / 2);
        span = halves % 2 == 1 ? span - span / 2 : span / 2;
    }
    const fixed floor = row->index % 3 == 1 ? -900 * FIXED_ONE : 0;
    draft_mask(row, 0, row->length);
    draft_set(row, 0, floor + draft_normal(row, FIXED_ONE));
    draft_set(row, row->length - 1, floor + draft_normal(row, FIXED_ONE));
    draft_set(row, first + draft_below(row, span), floor + 800 * FIXED_ONE);
}

const recipe recipe_every_block = {
    .name = "every-block",
    .hunts = "One stretch of a row that is split over blocks, left out of the maximum or the sum.",
    .least_rows = 8,
    .ample_rows = 32,
    .draw = draw_every_block};

/* One column holds about half of the sum. */
static void draw_dominant(draft *row) {
    draft_noise(row, -fixed_log(row->length) - FIXED_ONE, FIXED_ONE);
    draft_set(row, draft_place(row), draft_between(row, -FIXED_ONE / 2, 0));
}

const recipe recipe_dominant = {
    .name = "dominant",
    .hunts = "An element dropped or counted twice at a tail or at the edge of a tile.",
    .needs = OP_SUMS,
    .least_rows = 8,
    .ample_rows = 16,
    .stops_a_row = 1,
    .draw = draw_dominant};

/* Each tooth holds at least 1/256 of the sum, so one row tests many columns at once. */
static void draw_comb(draft *row) {
    const size_t eighth = (row->length + 7) / 8;
    const size_t teeth = eighth < RECIPE_MOST_STOPS_A_ROW ? eighth : RECIPE_MOST_STOPS_A_ROW;
    if (row->index % 2 == 0) {
        draft_noise(row, -fixed_log(row->length) - 4 * FIXED_ONE, FIXED_ONE);
    } else {
        draft_mask(row, 0, row->length);
    }
    const fixed level = -fixed_log(teeth);
    for (size_t tooth = 0; tooth < teeth; tooth++) {
        draft_set(row, draft_stop(row, row->index * teeth + tooth),
                  level + draft_between(row, -FIXED_ONE / 2, FIXED_ONE / 2));
    }
}

const recipe recipe_comb = {
    .name = "comb",
    .hunts = "An element or a partial result dropped or counted twice, anywhere in the row.",
    .needs = OP_SUMS,
    .least_rows = 8,
    .ample_rows = 8,
    .stops_a_row = RECIPE_MOST_STOPS_A_ROW,
    .draw = draw_comb};

/* Two maxima a power of two apart meet at one level of a reduction: in a vector, a wave, a block
 * or the grid. At other distances the later one can sit in the earlier lane. */
static void draw_ties(draft *row) {
    const fixed top = draft_between(row, -8 * FIXED_ONE, 8 * FIXED_ONE);
    draft_noise(row, top - 6 * FIXED_ONE, FIXED_ONE);
    const size_t place = draft_below(row, row->length);
    draft_set(row, place, top);
    if (row->index % 2 == 1) {
        const size_t levels = (size_t)number_bits_for(row->length);
        const size_t distance = (size_t)1 << (levels == 0 ? 0 : row->index / 2 % levels);
        const size_t partner = place ^ distance;
        draft_set(row,
                  partner < row->length ? partner : (place + row->length - distance) % row->length,
                  top);
        return;
    }
    draft_set(row, draft_stop(row, row->index / 2), top);
    for (size_t more = row->index % 4 == 0 ? 6 : 0; more > 0; more--) {
        draft_set(row, draft_below(row, row->length), top);
    }
}

const recipe recipe_ties = {.name = "ties",
                            .hunts = "Equal maxima decided by the reduction tree, or counted once.",
                            .least_rows = 36,
                            .ample_rows = 96,
                            .draw = draw_ties};
