/* Turns a row of logits into the inputs of merge, flash_update or merge_attention, so that every
 * recipe serves them too. What is added is mild: it must not drown what the recipe shows. */
#include "vectors/recipes/recipe.h"

int companions_top_binade(const draft *row, format_id format) {
    return dtypes[format].max_exponent - 2 - number_bits_for(row->length);
}

/* A masked logit becomes an empty state, of either form. NaN and +inf become a state whose sum is
 * NaN, with any of the maxima that a kernel could have left beside it. */
static void draw_sums(draft *row) {
    const format_id format = signature_format(&row->row.kind, SLOT_SUM_IN);
    const uint32_t masked = dtype_minus_infinity(row->format);
    const int top = companions_top_binade(row, format);
    const size_t empty_form = draft_below(row, 4); /* -inf twice as often as the others */
    uint32_t *sums = row->row.bits[SLOT_SUM_IN];
    uint32_t few[4];
    for (size_t i = 0; i < 4; i++) {
        few[i] = draft_in_binade(row, format, top < 0 ? top : 0);
    }
    for (size_t i = 0; i < row->length; i++) {
        uint32_t *maximum = &row->values[i];
        if (*maximum == masked) {
            sums[i] = 0;
            if (empty_form == 0 || (empty_form == 1 && draft_below(row, 2))) {
                *maximum = dtype_lowest(row->format);
            }
        } else if (number_is_finite(row->format, *maximum)) {
            sums[i] =
                draft_is_long(row) ? few[draft_below(row, 4)] : draft_in_binade(row, format, 0);
        } else {
            sums[i] = draft_nan(row, format);
            if (dtype_is_nan(row->format, *maximum)) {
                const uint32_t maxima[] = {*maximum, 0, masked};
                *maximum = maxima[draft_below(row, 3)];
            }
        }
    }
}

/* Empty, or with a maximum near the tile's. A tile with no finite entry meets each form in turn. */
static void draw_earlier_state(draft *row) {
    const format_id max_format = signature_format(&row->row.kind, SLOT_MAX_IN);
    const format_id sum_format = signature_format(&row->row.kind, SLOT_SUM_IN);
    uint32_t tile_max = 0;
    const size_t form =
        draft_finite_maximum(&tile_max, row) ? draft_below(row, 12) : row->index % 3;
    if (form < 2) {
        *row->row.bits[SLOT_MAX_IN] =
            form == 0 ? dtype_minus_infinity(max_format) : dtype_lowest(max_format);
        *row->row.bits[SLOT_SUM_IN] = 0;
        return;
    }
    const fixed offset = form == 2 ? 0 : draft_between(row, -3 * FIXED_ONE, 2 * FIXED_ONE);
    *row->row.bits[SLOT_MAX_IN] = number_offset(max_format, row->format, tile_max, offset);
    *row->row.bits[SLOT_SUM_IN] = draft_in_binade(row, sum_format, 0);
}

/* A masked logit becomes an empty part, whose output is garbage. */
static void draw_outputs(draft *row) {
    const format_id format = row->row.kind.format;
    const int marker = row->row.kind.convention[CONVENTION_EMPTY_LSE];
    uint32_t *output = row->row.bits[SLOT_X];
    for (size_t part = 0; part < row->length; part++) {
        const bool empty = row->values[part] == dtype_minus_infinity(row->format);
        const bool either_takes_plus = draft_below(row, 2);
        if (empty && (marker == EMPTY_IS_PLUS_INFINITY ||
                      (marker == EMPTY_IS_EITHER && either_takes_plus))) {
            row->values[part] = dtypes[row->format].infinity;
        }
        for (size_t i = 0; i < row->row.columns; i++, output++) {
            *output = number_from_fixed(format, draft_normal(row, FIXED_ONE));
            if (empty) {
                const uint32_t garbage[] = {draft_nan(row, format), dtypes[format].nan,
                                            dtypes[format].infinity, *output};
                *output = garbage[draft_below(row, 4)];
            }
        }
    }
}

void companions_draw(draft *row) {
    if (batch_has(&row->row, SLOT_LSE_IN)) {
        draw_outputs(row);
    } else if (!batch_has(&row->row, SLOT_X)) {
        draw_sums(row);
    } else if (batch_has(&row->row, SLOT_SUM_IN)) {
        draw_earlier_state(row);
    }
}
