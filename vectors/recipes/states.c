/* Recipes about what goes with the logits: the sums of states, and the outputs of parts. */
#include "vectors/recipes/recipe.h"

/* A sum from 2^-8 to 2^40, as far as the format lets a row of them add up. */
static uint32_t any_sum(draft *row) {
    const format_id format = signature_format(&row->row.kind, SLOT_SUM_IN);
    const int fits = companions_top_binade(row, format);
    const int top = fits < 40 ? fits : 40;
    const int bottom = top < -8 ? top : -8;
    return draft_in_binade(row, format, bottom + (int)draft_below(row, (size_t)(top - bottom) + 1));
}

static void draw_spread(draft *row) {
    draft_noise(row, 0, (row->index % 2 ? 8 : 1) * FIXED_ONE);
}

static void finish_weights(draft *row) {
    uint32_t *sums = row->row.bits[SLOT_SUM_IN];
    for (size_t i = 0; i < row->length; i++) {
        sums[i] = draft_is_long(row) && i >= 4 ? sums[draft_below(row, 4)] : any_sum(row);
    }
}

const recipe recipe_weights = {
    .name = "weights",
    .hunts = "A state neglected for its low maximum although its sum is large.",
    .operations = FOR_MERGE,
    .least_rows = 4,
    .ample_rows = 64,
    .draw = draw_spread,
    .finish = finish_weights};

static void draw_tile(draft *row) {
    draw_spread(row);
    if (row->index % 5 == 4) {
        draft_mask(row, 0, row->length);
    }
}

/* The earlier maximum at every distance above and below the tile's, or the state NaN. */
static void finish_earlier_state(draft *row) {
    enum { NEAR, FAR, SPOILT, ANYWHERE, UNDERFLOWING, VERY_NEAR, VARIANTS };
    if (row->row.first_tile) {
        return;
    }
    const format_id format = signature_format(&row->row.kind, SLOT_MAX_IN);
    const fixed distances[VARIANTS] = {
        [NEAR] = draft_between(row, -20 * FIXED_ONE, 20 * FIXED_ONE),
        [FAR] = (fixed)(row->index / VARIANTS * 89 % 225) * FIXED_ONE - 112 * FIXED_ONE};
    const size_t variant = row->index % VARIANTS;
    uint32_t *maximum = row->row.bits[SLOT_MAX_IN];
    uint32_t tile_max = 0;
    draft_finite_maximum(&tile_max, row);
    *maximum = number_offset(format, row->format, tile_max, distances[variant]);
    *row->row.bits[SLOT_SUM_IN] = any_sum(row);
    if (variant == SPOILT) {
        const uint32_t maxima[] = {dtypes[format].nan, *maximum, dtype_minus_infinity(format),
                                   dtypes[format].infinity};
        *maximum = maxima[row->index / VARIANTS % 4];
        *row->row.bits[SLOT_SUM_IN] = draft_nan(row, signature_format(&row->row.kind, SLOT_SUM_IN));
    } else if (variant == ANYWHERE && row->index / VARIANTS % 4 == 1) {
        *maximum = dtype_lowest(format); /* with a sum, it is not an empty state */
    } else if (variant == ANYWHERE) {
        *maximum = (uint32_t)draft_below(row, dtypes[format].infinity);
        *maximum |= draft_below(row, 2) ? dtypes[format].sign : 0;
    } else if (variant == UNDERFLOWING) {
        *maximum = number_offset(format, format, *maximum,
                                 draft_between(row, -106 * FIXED_ONE, -84 * FIXED_ONE));
    } else if (variant == VERY_NEAR) {
        *maximum = number_step(format, *maximum, (int64_t)draft_below(row, 3) - 1);
    }
}

const recipe recipe_earlier_state = {
    .name = "earlier-state",
    .hunts = "An earlier state that is rescaled wrongly, lost, or cleansed of its NaN.",
    .operations = FOR_FLASH,
    .least_rows = 24,
    .ample_rows = 240,
    .draw = draw_tile,
    .finish = finish_earlier_state};

/* Equal maxima at the first and last columns. Odd rows have a hair between them. */
static void draw_equal_ends(draft *row) {
    draft_mask(row, 0, row->length);
    if (row->index % 2 == 1) {
        row->values[row->length / 2] = number_round(row->format, true, 1, 100);
    }
    draft_set(row, 0, draft_normal(row, FIXED_ONE));
    row->values[row->length - 1] = row->values[0];
}

/* Adds 1 to an even whole number, in the binade where only even ones are stored. */
static void finish_halfway_sum(draft *row) {
    if (row->row.first_tile) {
        return;
    }
    const format_id format = signature_format(&row->row.kind, SLOT_SUM_IN);
    uint32_t *sums = row->row.bits[SLOT_SUM_IN];
    if (batch_has(&row->row, SLOT_X)) {
        draft_mask(row, 0, 1);
        row->values[row->length - 1] = 0;
        *row->row.bits[SLOT_MAX_IN] = 0;
    } else {
        sums[row->length - 1] = number_from_fixed(format, FIXED_ONE);
    }
    sums[0] = draft_in_binade(row, format, dtypes[format].precision);
}

const recipe recipe_halfway_sum = {
    .name = "halfway-sum",
    .hunts = "A sum that is truncated or rounded twice, on or a hair from a midpoint.",
    .operations = FOR_MERGE | FOR_FLASH,
    .least_rows = 4,
    .ample_rows = 8,
    .draw = draw_equal_ends,
    .finish = finish_halfway_sum};

/* The two heaviest parts' outputs cancel exactly, or nearly, or average to a midpoint. */
static void finish_cancelling(draft *row) {
    const format_id format = row->row.kind.format;
    const uint32_t *first = row->row.bits[SLOT_X];
    uint32_t *last = row->row.bits[SLOT_X] + (row->length - 1) * row->row.columns;
    for (size_t i = 0; i < row->row.columns; i++) {
        const uint32_t opposite = first[i] ^ dtypes[format].sign;
        const uint32_t partners[] = {opposite, number_step(format, first[i], 1),
                                     number_step(format, opposite, 1)};
        last[i] = partners[(i + row->index / 2) % 3];
    }
}

const recipe recipe_cancelling = {
    .name = "cancelling",
    .hunts = "Weighted outputs rounded before they are added, which shows when they cancel.",
    .operations = FOR_ATTENTION,
    .least_rows = 6,
    .ample_rows = 12,
    .draw = draw_equal_ends,
    .finish = finish_cancelling};

/* Each column has a size of its own; in odd rows, each element has. */
static void finish_output_range(draft *row) {
    const format_id format = row->row.kind.format;
    const int bottom = dtypes[format].min_exponent - 3;
    const size_t count = (size_t)(companions_top_binade(row, format) - bottom) + 1;
    for (size_t i = 0; i < row->row.columns; i++) {
        const size_t of_column = draft_below(row, count);
        for (size_t part = 0; part < row->length; part++) {
            const size_t binade = row->index % 2 ? draft_below(row, count) : of_column;
            uint32_t *output = &row->row.bits[SLOT_X][part * row->row.columns + i];
            *output &= dtypes[format].sign;
            *output |= draft_in_binade(row, format, bottom + (int)binade);
        }
    }
}

const recipe recipe_output_range = {
    .name = "output-range",
    .hunts = "Outputs held in a narrower format, or a light part dropped despite a large output.",
    .operations = FOR_ATTENTION,
    .least_rows = 4,
    .ample_rows = 32,
    .draw = draw_spread,
    .finish = finish_output_range};

static void draw_close(draft *row) {
    draft_noise(row, 0, FIXED_ONE / 2);
}

/* Every third column has a NaN or an infinity in one part, and that part has real weight. */
static void finish_nan_output(draft *row) {
    const dtype *type = &dtypes[row->row.kind.format];
    for (size_t i = row->index % 3; i < row->row.columns; i += 3) {
        const uint32_t nan = draft_nan(row, row->row.kind.format);
        const uint32_t special = row->index % 2 == 0 ? nan : (nan & type->sign) | type->infinity;
        row->row.bits[SLOT_X][draft_below(row, row->length) * row->row.columns + i] = special;
    }
}

const recipe recipe_nan_output = {
    .name = "nan-output",
    .hunts = "A NaN or an infinity in a live part's output, cleansed or spread to other columns.",
    .operations = FOR_ATTENTION,
    .least_rows = 4,
    .ample_rows = 6,
    .draw = draw_close,
    .finish = finish_nan_output};
