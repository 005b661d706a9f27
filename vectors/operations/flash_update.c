#include "vectors/operations/flash_update.h"

#include "reference/flash_update.h"
#include "vectors/golden.h"
#include "vectors/plan.h"

static const char *golden(const golden_question *asked) {
    const bool is_first = asked->row.omits_optional;
    const flash_formats formats = {golden_state(asked), golden_format(asked, FLASH_RESCALE).format,
                                   golden_format(asked, FLASH_Y)};
    flash_answers state;
    if (!reference_flash_update(asked->for_each, &state, formats,
                                is_first ? 0 : *asked->words[FLASH_MAX_IN],
                                is_first ? 0 : *asked->words[FLASH_SUM_IN], asked->row.kind.format,
                                asked->x.values, asked->x.counts, asked->x.count)) {
        return golden_outcome(false);
    }
    *asked->answers[FLASH_MAX] = state.max;
    *asked->answers[FLASH_SUM] = state.sum;
    *asked->answers[FLASH_RESCALE] = state.rescale;
    if (asked->answers[FLASH_TILE_MAX] != NULL) {
        *asked->answers[FLASH_TILE_MAX] = state.tile_max;
    }
    return NULL;
}

/* Empty, or with a maximum near the tile's. A tile with no finite entry meets each form in turn. */
static void draw_earlier_state(draft *row) {
    if (row->row.omits_optional) {
        return;
    }
    const array max = batch_array(&row->row, FLASH_MAX_IN),
                sum = batch_array(&row->row, FLASH_SUM_IN);
    uint64_t tile_max = 0;
    const size_t form =
        draft_finite_maximum(&tile_max, row) ? draft_below(row, 12) : row->index % 3;
    if (form < 2) {
        array_fill(max, form == 0 ? dtype_minus_infinity(max.format) : dtype_lowest(max.format));
        return;
    }
    const fixed offset = form == 2 ? 0 : draft_between(row, -3 * FIXED_ONE, 2 * FIXED_ONE);
    array_fill(max, number_offset(max.format, row->format, tile_max, offset));
    array_fill(sum, draft_in_binade(row, sum.format, 0));
}

static void draw_tile(draft *row) {
    states_draw_spread(row);
    if (row->index % 5 == 4) {
        draft_mask(row, 0, row->length);
    }
}

/* The earlier maximum at every distance above and below the tile's, or the state NaN. */
static void finish_earlier_state(draft *row) {
    enum { NEAR, FAR, BROKEN, ANYWHERE, UNDERFLOWING, VERY_NEAR, VARIANTS };
    if (row->row.omits_optional) {
        return;
    }
    const format_id format = signature_format(&row->row.kind, FLASH_MAX_IN);
    const array sum = batch_array(&row->row, FLASH_SUM_IN);
    const fixed distances[VARIANTS] = {
        [NEAR] = draft_between(row, -20 * FIXED_ONE, 20 * FIXED_ONE),
        [FAR] = (fixed)(row->index / VARIANTS * 89 % 225) * FIXED_ONE - 112 * FIXED_ONE};
    const size_t variant = row->index % VARIANTS;
    uint64_t tile_max = 0;
    draft_finite_maximum(&tile_max, row);
    uint64_t maximum = number_offset(format, row->format, tile_max, distances[variant]);
    array_fill(sum, states_any_sum(row, sum.format));
    if (variant == BROKEN) {
        const uint64_t maxima[] = {dtypes[format].nan, maximum, dtype_minus_infinity(format),
                                   dtypes[format].infinity};
        maximum = maxima[row->index / VARIANTS % 4];
        array_fill(sum, draft_nan(row, sum.format));
    } else if (variant == ANYWHERE && row->index / VARIANTS % 4 == 1) {
        maximum = dtype_lowest(format); /* with a sum, it is not an empty state */
    } else if (variant == ANYWHERE) {
        maximum = draft_below(row, dtypes[format].infinity);
        maximum |= draft_below(row, 2) ? dtypes[format].sign : 0;
    } else if (variant == UNDERFLOWING) {
        maximum = number_offset(format, format, maximum,
                                draft_between(row, -106 * FIXED_ONE, -84 * FIXED_ONE) -
                                    (format == FORMAT_F64 ? 632 * FIXED_ONE : 0));
    } else if (variant == VERY_NEAR) {
        maximum = number_step(format, maximum, (int64_t)draft_below(row, 3) - 1);
    }
    array_fill(batch_array(&row->row, FLASH_MAX_IN), maximum);
}

const recipe recipe_earlier_state = {
    .name = "earlier-state",
    .hunts = "An earlier state that is rescaled wrongly, lost, or cleansed of its NaN.",
    .only = &flash_update_operation,
    .least_rows = 24,
    .ample_rows = 240,
    .draw = draw_tile,
    .finish = finish_earlier_state};

const operation flash_update_operation = {
    .name = "flash_update",
    .summary = "a tile and a state give e^(x-m), a rescale and the new state",
    .tensors = {[FLASH_X] = {"x", .axes = ROWS | COLUMNS},
                [FLASH_MAX_IN] = {"max_in", .axes = ROWS, .format = AS_STATE_MAX,
                                  .is_optional = true},
                [FLASH_SUM_IN] = {"sum_in", .axes = ROWS, .format = AS_STATE_SUM,
                                  .is_optional = true, .plain = 1},
                [FLASH_Y] = {"y", .axes = ROWS | COLUMNS, .format = AS_OUTPUT, .overwrites = "x"},
                [FLASH_MAX] = {"max", .axes = ROWS, .format = AS_STATE_MAX, .overwrites = "max_in",
                               .feeds = "max_in"},
                [FLASH_SUM] = {"sum", .axes = ROWS, .format = AS_STATE_SUM, .overwrites = "sum_in",
                               .feeds = "sum_in"},
                [FLASH_RESCALE] = {"rescale", .axes = ROWS, .format = AS_RESCALE},
                [FLASH_TILE_MAX] = {"tile_max", .axes = ROWS, .format = AS_STATE_MAX,
                                    .is_declared = true}},
    .first_output = FLASH_Y,
    .main = FLASH_SUM,
    .maximum = FLASH_MAX,
    .traits = OP_SUMS | OP_PLAIN_SUM | OP_EMPTY_ROWS | OP_TILE_LAYOUTS | OP_LINEAR,
    .conventions = 1 << CONVENTION_SUBNORMALS,
    .chain_result = &normalizer_operation,
    .golden = golden,
    .plan = plan_rows,
    .draw = draw_earlier_state};
