/* Rows of ordinary finite values. */
#include "vectors/recipes/recipe.h"

static void draw_normal(draft *row) {
    const fixed deviations[] = {FIXED_ONE, 4 * FIXED_ONE, 12 * FIXED_ONE, FIXED_ONE / 8};
    draft_noise(row, 0, deviations[row->index % 4]);
}

const recipe recipe_normal = {
    .name = "normal",
    .hunts = "Truncation for rounding, two roundings, a crude exponential, or a 16-bit sum.",
    .least_rows = 4,
    .ample_rows = 64,
    .draw = draw_normal};

/* The mean of e^x is e^(deviation^2 / 2), so these rows' log-sum-exp is close to 0. There a 16-bit
 * result is fine enough to show a small error in the sum. */
static void draw_log_probabilities(draft *row) {
    const fixed parts = row->index % 2 ? 8 : 1;
    draft_noise(row, -fixed_log(row->length) - FIXED_ONE / (2 * parts * parts), FIXED_ONE / parts);
}

const recipe recipe_log_probabilities = {
    .name = "log-probabilities",
    .hunts = "A partial sum kept in 16 bits, or a crude logarithm, that rounding would hide.",
    .needs = OP_SUMS,
    .least_rows = 2,
    .ample_rows = 32,
    .draw = draw_log_probabilities};

static void draw_flat(draft *row) {
    const uint64_t levels[] = {number_from_fixed(row->format, -fixed_log(row->length)), 0,
                               dtypes[row->format].infinity - 1,
                               number_from_fixed(row->format, draft_normal(row, 20 * FIXED_ONE))};
    draft_fill(row, levels[row->index % 4]);
}

const recipe recipe_flat = {
    .name = "flat",
    .hunts = "Padding counted as data, a sum that stalls, or a tie decided by the reduction tree.",
    .least_rows = 3,
    .ample_rows = 8,
    .draw = draw_flat};

/* Equal small terms round the same way each time that they are added, so the errors pile up. */
static void draw_plateau(draft *row) {
    const fixed gaps[] = {fixed_log(row->length), 6 * FIXED_ONE, 9 * FIXED_ONE, 16 * FIXED_ONE};
    const fixed gap = gaps[draft_variant(row, 4)] + draft_between(row, 0, FIXED_ONE);
    draft_fill(row, number_from_fixed(row->format, -gap));
    draft_set(row, draft_stop(row, row->index + 1), 0);
}

const recipe recipe_plateau = {
    .name = "plateau",
    .hunts = "Small terms lost beside one large term, in a narrow sum or below a cut-off.",
    .needs = OP_SUMS,
    .least_rows = 4,
    .ample_rows = 16,
    .draw = draw_plateau};

static void draw_ramp(draft *row) {
    const struct {
        fixed rise;
        size_t teeth;
    } ramps[] = {{8, 1}, {-8, 1}, {200, 1}, {1, 1}, {12, 3}, {-200, 1}};
    const size_t variant = row->index % 6;
    const size_t levels = draft_is_long(row) ? 2048 : row->length;
    const fixed step = ramps[variant].rise * FIXED_ONE / (fixed)levels;
    const fixed start = draft_normal(row, FIXED_ONE) - ramps[variant].rise * FIXED_ONE / 2;
    for (size_t i = 0; i < row->length; i++) {
        const size_t level = i * ramps[variant].teeth * levels / row->length % levels;
        draft_set(row, i, start + step * (fixed)level);
    }
}

const recipe recipe_ramp = {.name = "ramp",
                            .hunts = "An earlier sum that is not rescaled when the maximum rises.",
                            .least_rows = 6,
                            .ample_rows = 12,
                            .draw = draw_ramp};

/* Two rows in three are the same. The third lies far above or below them. */
static void draw_repeated(draft *row) {
    if (row->index % 3 == 1) {
        draft_noise(row, (row->index % 2 ? 300 : -300) * FIXED_ONE, FIXED_ONE);
    } else {
        row->random = row->shared;
        draft_noise(row, 0, 3 * FIXED_ONE);
    }
}

const recipe recipe_repeated = {
    .name = "repeated",
    .hunts = "A result that depends on the row's place in the batch, or on the row before.",
    .least_rows = 5,
    .ample_rows = 67,
    .draw = draw_repeated};
