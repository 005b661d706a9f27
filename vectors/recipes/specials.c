/* Rows with NaN, +inf, zeros of both signs and subnormals. */
#include "vectors/recipes/recipe.h"

/* Puts `special` into noise or among -inf. Every fifth row stays clean, to show a leak. */
static void plant(draft *row, uint64_t special) {
    draft_noise(row, 0, 2 * FIXED_ONE);
    if (row->index % 5 == 1) {
        return;
    }
    if (row->index % 5 == 2) {
        draft_mask(row, 0, row->length);
    } else if (row->index % 5 == 3) {
        /* The special value's neighbours are masked, or so far down that they look negligible. */
        draft_fill(row, draft_below(row, 2) ? dtype_minus_infinity(row->format)
                                            : number_from_fixed(row->format, -900 * FIXED_ONE));
        draft_set(row, draft_below(row, row->length), FIXED_ONE);
    }
    row->values[draft_stop(row, row->index - (row->index + 3) / 5)] = special;
}

static void draw_nan(draft *row) {
    plant(row, draft_nan(row, row->format));
}

const recipe recipe_nan = {
    .name = "nan",
    .hunts = "A NaN that is stepped over, turned into plausible numbers or leaked to another row.",
    .least_rows = 15,
    .ample_rows = 60,
    .stops_a_row = 1,
    .draw = draw_nan};

static void draw_many_nans(draft *row) {
    enum { BEFORE_INFINITY, ALL, AFTER_INFINITY, ALL_BUT_MASKED, A_FEW, ALL_BUT_FINITE, PREFIX };
    const size_t variant = draft_variant(row, PREFIX + 1);
    const size_t place = draft_place(row);
    draft_noise(row, -FIXED_ONE, FIXED_ONE);
    if (variant == BEFORE_INFINITY || variant == AFTER_INFINITY) {
        /* A maximum that drops NaN does so in one order only. */
        const size_t other = draft_stop(row, row->index + 1);
        const bool nan_at_place = (place < other) == (variant == BEFORE_INFINITY);
        row->values[nan_at_place ? other : place] = dtypes[row->format].infinity;
        row->values[nan_at_place ? place : other] = draft_nan(row, row->format);
    } else if (variant == A_FEW) {
        for (int count = 0; count < 3; count++) {
            const size_t column = draft_below(row, row->length);
            row->values[column] = draft_nan(row, row->format);
        }
    } else {
        for (size_t i = 0; i < (variant == PREFIX ? place : row->length); i++) {
            row->values[i] = draft_nan(row, row->format);
        }
    }
    if (variant == ALL_BUT_MASKED) {
        draft_mask(row, row->length - 1 - place / 2, row->length - place / 2);
    } else if (variant == ALL_BUT_FINITE) {
        draft_set(row, place, -3 * FIXED_ONE);
    }
}

const recipe recipe_many_nans = {
    .name = "many-nans",
    .hunts = "NaNs ranked by payload or below +inf, or a sentinel returned when all are skipped.",
    .least_rows = 7,
    .ample_rows = 49,
    .draw = draw_many_nans};

static void draw_infinity(draft *row) {
    const uint64_t infinity = dtypes[row->format].infinity;
    plant(row, infinity);
    if (row->index % 5 == 4) {
        /* A second one, or the largest finite value, which a clamp would make its equal. */
        const size_t column = draft_below(row, row->length);
        row->values[column] =
            row->values[column] == infinity ? infinity : infinity - row->index % 2;
    } else if (row->index == 7) {
        draft_fill(row, infinity);
    }
}

const recipe recipe_infinity = {
    .name = "infinity",
    .hunts = "+inf clamped into plausible numbers, or a log-sum-exp that computes inf - inf.",
    .least_rows = 10,
    .ample_rows = 30,
    .draw = draw_infinity};

static void draw_zeros(draft *row) {
    const uint64_t sign = dtypes[row->format].sign;
    const uint64_t zero = row->index % 2 ? sign : 0;
    if (row->index % 4 < 2) {
        draft_fill(row, zero ^ sign);
    } else {
        draft_noise(row, -6 * FIXED_ONE, FIXED_ONE);
        row->values[draft_below(row, row->length)] = zero ^ sign;
    }
    row->values[draft_stop(row, row->index / 2)] = zero;
}

const recipe recipe_zeros = {.name = "zeros",
                             .hunts = "-0 ranked below +0, as when bit patterns are compared.",
                             .least_rows = 4,
                             .ample_rows = 24,
                             .draw = draw_zeros};

/* The maximum is one step above the rest: the least subnormal, zero, any subnormal of either sign,
 * or the least normal value. */
static void draw_subnormals(draft *row) {
    const int64_t least_normal = INT64_C(1) << (dtypes[row->format].precision - 1);
    const int64_t any = 1 + (int64_t)draft_below(row, least_normal - 1);
    const int64_t tops[] = {1, 0, any, -any, least_normal};
    const int64_t top = tops[draft_variant(row, 5)];
    draft_fill(row, number_step(row->format, 0, top - 1));
    /* Not at an end, where a tie could give the right index by chance. */
    row->values[draft_stop(row, row->index + 2)] = number_step(row->format, 0, top);
}

const recipe recipe_subnormals = {
    .name = "subnormals",
    .hunts = "Subnormal inputs flushed to zero without that being declared.",
    .least_rows = 5,
    .ample_rows = 20,
    .draw = draw_subnormals};
