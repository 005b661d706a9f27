/* Rows with masked entries. */
#include "vectors/recipes/recipe.h"

static void draw_lone(draft *row) {
    const fixed levels[] = {0, -1000 * FIXED_ONE, draft_normal(row, 10 * FIXED_ONE)};
    draft_mask(row, 0, row->length);
    draft_set(row, draft_place(row), levels[draft_variant(row, 3)]);
}

const recipe recipe_lone = {
    .name = "lone",
    .hunts = "A lane, wave, tile or block that holds only -inf and computes (-inf) - (-inf).",
    .least_rows = 8,
    .ample_rows = 16,
    .stops_a_row = 1,
    .draw = draw_lone};

/* The entries lie anywhere, or side by side, or a power of two apart so that one lane has them. */
static void draw_sparse(draft *row) {
    const size_t count = 2 + draft_below(row, 11);
    const size_t stride = (size_t)1 << draft_below(row, 1 + number_bits_for(row->length / count));
    const size_t start = draft_place(row);
    const fixed level = -fixed_log(count);
    draft_mask(row, 0, row->length);
    for (size_t i = 0; i < count; i++) {
        const bool scattered = row->index % 2 == 0 && i > 0;
        const size_t column = scattered ? draft_below(row, row->length) : start + i * stride;
        draft_set(row, column % row->length, level + draft_normal(row, FIXED_ONE));
    }
}

const recipe recipe_sparse = {
    .name = "sparse",
    .hunts = "A small error in the sum of a long row, where a dense row's bound would hide it.",
    .least_rows = 6,
    .ample_rows = 48,
    .draw = draw_sparse};

static void draw_masked_prefix(draft *row) {
    draft_noise(row, row->index % 3 == 2 ? -200 * FIXED_ONE : 0, 2 * FIXED_ONE);
    draft_mask(row, 0, draft_stop(row, row->index + 2));
}

const recipe recipe_masked_prefix = {
    .name = "masked-prefix",
    .hunts = "A running maximum that is still -inf when the first tiles have been read.",
    .least_rows = 4,
    .ample_rows = 32,
    .draw = draw_masked_prefix};

static void draw_masked_suffix(draft *row) {
    draft_noise(row, row->index % 3 == 2 ? -200 * FIXED_ONE : 0, 2 * FIXED_ONE);
    draft_mask(row, draft_stop(row, row->index + 2) + 1, row->length);
}

const recipe recipe_masked_suffix = {
    .name = "masked-suffix",
    .hunts = "Tiles of only -inf, as under a causal mask, that spoil the state or stay unwritten.",
    .least_rows = 4,
    .ample_rows = 32,
    .draw = draw_masked_suffix};

/* Masks by one bit of the column: every other element, vector, wave, tile or block. */
static void draw_stripes(draft *row) {
    const size_t levels = (size_t)number_bits_for(row->length);
    const size_t bit = levels == 0 ? 0 : (row->index / 2 + levels / 2) % levels;
    draft_noise(row, 0, 2 * FIXED_ONE);
    for (size_t i = 0; i < row->length; i++) {
        if (((i >> bit) & 1) == row->index % 2) {
            draft_mask(row, i, i + 1);
        }
    }
}

const recipe recipe_stripes = {
    .name = "stripes",
    .hunts = "Empty and full partial results that meet, in either order, at each level.",
    .least_rows = 6,
    .ample_rows = 28,
    .draw = draw_stripes};

static void draw_masked_row(draft *row) {
    if (row->index % 4 == 1) {
        draft_noise(row, 0, FIXED_ONE);
    } else {
        draft_mask(row, 0, row->length);
    }
}

const recipe recipe_masked_row = {
    .name = "masked-row",
    .hunts = "A row of all -inf, or of empty states, that breaks the declared rule at some width.",
    .least_rows = 4,
    .ample_rows = 12,
    .draw = draw_masked_row};

static void draw_finite_mask(draft *row) {
    const uint64_t lowest = dtype_lowest(row->format);
    const size_t variant = draft_variant(row, 6);
    draft_fill(row, variant == 1 ? dtype_minus_infinity(row->format) : lowest);
    if (variant == 1 || variant == 2) {
        row->values[draft_place(row)] = number_step(row->format, lowest, (int64_t)variant - 1);
    } else if (variant == 3) {
        draft_mask(row, 0, draft_place(row));
    } else if (variant > 3) {
        /* What models add as a mask: the lowest value, -10^4 or -10^9. */
        const uint64_t mask = draft_below(row, 2) ? 10000 : 1000000000;
        draft_fill(row, variant == 4 ? lowest : number_round(row->format, true, mask, 0));
        for (size_t i = draft_place(row); i < row->length; i += 1 + draft_below(row, 8)) {
            draft_set(row, i, draft_normal(row, 2 * FIXED_ONE));
        }
    }
}

const recipe recipe_finite_mask = {
    .name = "finite-mask",
    .hunts = "The lowest finite value used as padding or as a start, and confused with data.",
    .least_rows = 6,
    .ample_rows = 24,
    .draw = draw_finite_mask};
