/* Rows for the terms of the logit stage. They differ in the terms that dress_row() bends. */
#include "vectors/recipes/recipe.h"

/* Ends the row at its place on the tour, or for the first rows a little short of its end. Both ends
 * of what is left weigh, so that a length which is one off shows in any result. */
static void cut_short(draft *row, fixed heavy) {
    const size_t near_the_end =
        row->length - 1 - (row->length > 1) - draft_below(row, row->length / 16 + 1);
    const size_t last = row->index % VARIANT_ROWS < 2 ? near_the_end : draft_place(row);
    draft_set(row, 0, heavy - FIXED_ONE / 2);
    draft_set(row, last, heavy);
    draft_mask(row, last + 1, row->length);
}

static void hide_some(draft *row) {
    for (size_t i = draft_below(row, 4); i < row->length; i += 2 + draft_below(row, 8)) {
        draft_mask(row, i, i + 1);
    }
}

/* The widest rows get the first two kinds. */
static void draw_fused(draft *row) {
    enum { ORDINARY, FEW_AND_LOW, DENSE, SPIKE, HIDDEN, LOW, SPREAD, BELOW_A_FILL, KINDS };
    static const struct {
        fixed level, deviation;
    } kinds[KINDS] = {[ORDINARY] = {0, 2},         [FEW_AND_LOW] = {-200, 2},
                      [DENSE] = {20, 4},           [SPIKE] = {0, 1},
                      [LOW] = {-300, 2},           [SPREAD] = {0, 8},
                      [BELOW_A_FILL] = {-20000, 2}};
    const size_t kind = row->index % KINDS;
    const fixed level = kinds[kind].level * FIXED_ONE;
    if (kind == FEW_AND_LOW || kind == HIDDEN) {
        draft_mask(row, 0, row->length);
    } else {
        draft_noise(row, level, kinds[kind].deviation * FIXED_ONE);
    }
    for (size_t i = 0; kind == FEW_AND_LOW && i < 12; i++) {
        const size_t column = draft_stop(row, i + 2);
        draft_set(row, column, level + draft_normal(row, 2 * FIXED_ONE));
    }
    if (kind == DENSE || kind == HIDDEN) {
        return;
    }
    if (kind != FEW_AND_LOW) {
        hide_some(row);
    }
    const fixed lift = kind == FEW_AND_LOW ? FIXED_ONE : fixed_log(row->length);
    cut_short(row,
              kind == SPIKE ? 200 * FIXED_ONE : level + lift + draft_between(row, 0, FIXED_ONE));
}

#define FUSED(own_name, terms, own_hunts)                                                          \
    {                                                                                              \
        .name = (own_name), .hunts = (own_hunts), .needs = OP_STAGE, .least_rows = 8,              \
        .ample_rows = VARIANT_ROWS, .draw = draw_fused, .bends = (terms)                           \
    }

const recipe recipe_fused = FUSED("fused", (1U << TERM_COUNT) - 1,
                                  "A term that is lost, or applied out of order, at this width.");

const recipe recipe_of_term[TERM_COUNT] = {
    FUSED("scale", 1U << TERM_SCALE,
          "A scale or logits rounded to 16 bits, or a maximum taken before the scale."),
    FUSED("softcap", 1U << TERM_SOFTCAP,
          "A cap that reaches the bias, hidden entries, padding or the sink, or a crude tanh."),
    FUSED("bias", 1U << TERM_BIAS, "A bias that is scaled or rounded, or added after the maximum."),
    FUSED("slope", 1U << TERM_SLOPE | 1U << TERM_BIAS,
          "A slope that is another row's, or rounded."),
    FUSED("mask", 1U << TERM_MASK,
          "A finite fill, a hidden entry that leaks, or a mask that is another row's."),
    FUSED("lengths", 1U << TERM_LENGTHS,
          "A length that is one off, or garbage that is read past it."),
    FUSED("sink", 1U << TERM_SINK,
          "A sink that is scaled, counted more than once, or left out of the maximum.")};

/* The rounding error of the peak's product with the scale is more than an exponential can take. */
static void draw_huge_peak(draft *row) {
    const int exponent = 36 + (int)draft_below(row, 64);
    const double magnitude = row->row.kind.magnitude > 0 ? row->row.kind.magnitude : INFINITY;
    const double size = fmin(
        ldexp(fixed_real(draft_between(row, FIXED_ONE, 2 * FIXED_ONE)), exponent), magnitude / 4);
    const bool is_low = row->index % 2 != 0;
    for (size_t i = 0; i < row->length; i++) {
        row->values[i] = dtype_encode(row->format, is_low ? -2 * size : size / 2);
    }
    row->values[draft_place(row)] = dtype_encode(row->format, is_low ? -size : size);
}

const recipe recipe_huge_peak = {
    .name = "huge-peak",
    .hunts = "A scale that is fused into the subtraction, so that the maximum's term is not 1.",
    .needs = OP_STAGE | OP_ELEMENTS,
    .least_rows = 8,
    .ample_rows = VARIANT_ROWS,
    .draw = draw_huge_peak,
    .bends = 1U << TERM_SCALE};
