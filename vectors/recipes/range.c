/* Rows that span the formats: every exponent, every gap, and the places where rounding is hard. */
#include "vectors/recipes/recipe.h"

/* Values close enough to ±2^exponent, and to each other, for several of them to count. */
static void cluster(draft *row, bool negative, int exponent) {
    const format_id format = row->format;
    const uint64_t sign = negative ? dtypes[format].sign : 0;
    const uint64_t centre = sign | draft_in_binade(row, format, exponent);
    for (size_t i = 0; i < row->length; i++) {
        if (exponent >= dtypes[format].precision) {
            row->values[i] = number_step(format, centre, -(int64_t)draft_below(row, 3));
        } else if (exponent >= LARGEST_OFFSET_BITS) { /* whole numbers near it */
            const int64_t one = INT64_C(1) << (dtypes[format].precision - 1 - exponent);
            row->values[i] = number_step(format, centre, -(int64_t)draft_below(row, 4) * one);
        } else if (exponent >= 2) {
            row->values[i] = number_offset(format, format, centre, draft_normal(row, FIXED_ONE));
        } else {
            row->values[i] = sign | draft_in_binade(row, format, exponent);
        }
    }
}

/* Starts at the top. The stride is prime to the number of binades, so each gets its turn. */
static void draw_binades(draft *row) {
    const dtype *type = &dtypes[row->format];
    const size_t count = (size_t)type->max_exponent - type->min_exponent + 2;
    cluster(row, row->index % 2 == 0, type->max_exponent - (int)(row->index / 2 * 97 % count));
}

const recipe recipe_binades = {
    .name = "binades",
    .hunts = "A maximum that starts from a finite value, or scaling that overflows, at any size.",
    .least_rows = 12,
    .ample_rows = 64,
    .draw = draw_binades};

static void draw_offset(draft *row) {
    const dtype *type = &dtypes[row->format];
    const int top = type->max_exponent < 33 ? type->max_exponent : 33;
    cluster(row, row->index % 2 == 1, top - (int)(row->index / 2 * 9 % (size_t)(top - 2)));
}

const recipe recipe_offset = {
    .name = "offset",
    .hunts = "Scaling before subtracting the maximum, or log_softmax as x - (m + log s).",
    .least_rows = 8,
    .ample_rows = 62,
    .draw = draw_offset};

/* Any finite bit patterns: of both signs, all negative, or with both ends of the format. */
static void draw_wild(draft *row) {
    const dtype *type = &dtypes[row->format];
    const uint64_t spacing = draft_is_long(row) ? type->sign >> 10 : 1;
    const size_t variant = draft_variant(row, 3);
    for (size_t i = 0; i < row->length; i++) {
        const uint64_t sign = variant == 1 || draft_below(row, 2) ? type->sign : 0;
        row->values[i] = sign | draft_below(row, type->infinity / spacing) * spacing;
    }
    if (variant == 2) {
        row->values[draft_below(row, row->length)] = dtype_lowest(row->format);
        row->values[draft_place(row)] = type->infinity - 1;
    }
}

const recipe recipe_wild = {
    .name = "wild",
    .hunts = "Differences that overflow, or bit patterns compared in place of values.",
    .least_rows = 3,
    .ample_rows = 48,
    .draw = draw_wild};

static void draw_gaps(draft *row) {
    const bool is_f64 = row->format == FORMAT_F64;
    /* All that f32 can hold; its subnormals, or those of f64; those of f16; as far as f64 goes. */
    const struct {
        uint64_t least, span;
    } ranges[] = {{0, 112}, {is_f64 ? 700 : 84, is_f64 ? 48 : 22}, {6, 14}, {0, 760}};
    const size_t variant = row->index % 4;
    const size_t turn = row->index / 4;
    const fixed top = turn % 2 == 0 ? 0 : draft_between(row, -8 * FIXED_ONE, 60 * FIXED_ONE);
    const int coarse = draft_is_long(row) ? 21 : 0;
    uint64_t phase = random_next(&row->shared) + turn * (row->length - 1) * RANDOM_GOLDEN;
    const size_t place = draft_place(row);
    for (size_t i = 0; i < row->length; i++) {
        phase += i == place ? 0 : RANDOM_GOLDEN;
        const uint64_t share = phase >> (FIXED_FRACTION_BITS + coarse) << coarse;
        const uint64_t gap = ranges[variant].least * FIXED_ONE + ranges[variant].span * share;
        draft_set(row, i, top - (fixed)gap);
    }
    draft_set(row, place, top);
}

const recipe recipe_gaps = {
    .name = "gaps",
    .hunts = "An exponential that is wrong, clamped or flushed at some distance from the maximum.",
    .needs = OP_SUMS,
    .least_rows = 4,
    .ample_rows = 96,
    .draw = draw_gaps};

static void draw_neighbours(draft *row) {
    const dtype *type = &dtypes[row->format];
    const uint64_t magnitude = row->index % 4 < 2 ? draft_in_binade(row, row->format, 1)
                                                  : draft_below(row, type->infinity - 1);
    const uint64_t rest = (row->index % 2 ? type->sign : 0) | magnitude;
    draft_fill(row, rest);
    row->values[draft_stop(row, row->index + 2)] = number_step(row->format, rest, 1);
}

const recipe recipe_neighbours = {
    .name = "neighbours",
    .hunts = "Values one ULP apart that are compared in a narrower format, or with a tolerance.",
    .least_rows = 4,
    .ample_rows = 32,
    .draw = draw_neighbours};

/* Results that are rational, or a hair from a rounding midpoint where the hair underflows. */
static void draw_midpoint(draft *row) {
    enum { EVEN_DIFFERENCE, ODD_DIFFERENCE, RATIONAL, HALFWAY_COUNT, HAIR_ABOVE_ZERO, VARIANTS };
    const format_id format = row->format;
    const int precision = dtypes[format].precision;
    const int exponent = dtypes[format].max_exponent < 100 ? dtypes[format].max_exponent - 1 : 100;
    const size_t variant = row->index % VARIANTS;
    const size_t place = draft_place(row);
    const size_t next = (place + 1) % row->length;
    draft_mask(row, 0, row->length);
    if (variant == EVEN_DIFFERENCE || variant == ODD_DIFFERENCE) {
        row->values[next] = number_round(format, true, 1, exponent - precision);
        row->values[place] = number_round(format, false, 1, exponent) + (uint64_t)variant;
        return;
    }
    const size_t counts[VARIANTS] = {[RATIONAL] = 2 + draft_below(row, 12),
                                     [HALFWAY_COUNT] = ((size_t)1 << precision) + 1,
                                     [HAIR_ABOVE_ZERO] = 1};
    for (size_t i = 0; i < counts[variant] && i < row->length; i++) {
        draft_set(row, (next + i) % row->length, 0);
    }
    if (variant != RATIONAL) {
        row->values[place] = number_round(format, true, 1, exponent);
    }
}

const recipe recipe_midpoint = {
    .name = "midpoint",
    .hunts = "A claim of correct rounding that fails on or a hair from a midpoint.",
    .needs = OP_SUMS,
    .least_rows = 5,
    .ample_rows = 10,
    .draw = draw_midpoint};
