#include "vectors/operations/merge_attention.h"

#include "reference/merge_attention.h"
#include "vectors/operations/merge_attention_golden.h"
#include "vectors/plan.h"

static empty_marker marker_of(const golden_question *asked) {
    const empty_marker markers[] = {[EMPTY_IS_MINUS_INFINITY] = MARKER_MINUS_INFINITY,
                                    [EMPTY_IS_PLUS_INFINITY] = MARKER_PLUS_INFINITY,
                                    [EMPTY_IS_EITHER] = MARKER_EITHER};
    return markers[asked->row.kind.convention[CONVENTION_EMPTY_LSE]];
}

static bool answer_column(answer *y, attention_column column, const golden_question *asked) {
    return reference_attention_output(y, golden_format(asked, PARTS_Y).format, column,
                                      marker_of(asked));
}

static const char *golden(const golden_question *asked) {
    const signature *kind = &asked->row.kind;
    const attention_column column = {
        .base = kind->convention[CONVENTION_LSE_BASE] == LSE_IN_BASE_2 ? BASE_2 : BASE_E,
        .parts = {signature_format(kind, PARTS_LSE_IN), asked->words[PARTS_LSE_IN],
                  WEIGHTS_ARE_COUNTS, NULL, asked->row.parts}};
    const char *error = merge_attention_golden(asked, column, answer_column);
    return error != NULL
               ? error
               : golden_outcome(reference_attention_lse(asked->answers[PARTS_LSE], column.parts,
                                                        column.base, marker_of(asked)));
}

/* A masked logit becomes an empty part, whose output is garbage. */
static void draw_outputs(draft *row) {
    const array x = batch_array(&row->row, PARTS_X);
    const int marker = row->row.kind.convention[CONVENTION_EMPTY_LSE];
    for (size_t part = 0; part < row->length; part++) {
        const bool empty = row->values[part] == dtype_minus_infinity(row->format);
        const bool either_takes_plus = draft_below(row, 2);
        if (empty && (marker == EMPTY_IS_PLUS_INFINITY ||
                      (marker == EMPTY_IS_EITHER && either_takes_plus))) {
            row->values[part] = dtypes[row->format].infinity;
        }
        for (size_t i = 0; i < row->row.columns; i++) {
            uint64_t output = number_from_fixed(x.format, draft_normal(row, FIXED_ONE));
            if (empty) {
                const uint64_t garbage[] = {draft_nan(row, x.format), dtypes[x.format].nan,
                                            dtypes[x.format].infinity, output};
                output = garbage[draft_below(row, 4)];
            }
            array_set_bits(x, part * row->row.columns + i, output);
        }
    }
}

/* The two heaviest parts' outputs cancel exactly, or nearly, or average to a midpoint. */
static void finish_cancelling(draft *row) {
    const array x = batch_array(&row->row, PARTS_X);
    if (operation_has(row->row.kind.op, OP_WEIGHTS)) {
        array_set(states_sums(row), 0, 1);
        array_set(states_sums(row), row->length - 1, 1);
    }
    for (size_t i = 0; i < row->row.columns; i++) {
        const uint64_t first = array_bits(x, i), opposite = first ^ dtypes[x.format].sign;
        const uint64_t partners[] = {opposite, number_step(x.format, first, 1),
                                     number_step(x.format, opposite, 1)};
        array_set_bits(x, (row->length - 1) * row->row.columns + i,
                       partners[(i + row->index / 2) % 3]);
    }
}

const recipe recipe_cancelling = {
    .name = "cancelling",
    .hunts = "Weighted outputs rounded before they are added, which shows when they cancel.",
    .needs = OP_PARTS,
    .least_rows = 6,
    .ample_rows = 12,
    .draw = states_draw_equal_ends,
    .finish = finish_cancelling};

/* Each column has a size of its own; in odd rows, each element has. */
static void finish_output_range(draft *row) {
    const array x = batch_array(&row->row, PARTS_X);
    const int bottom = dtypes[x.format].min_exponent - 3;
    const size_t count = (size_t)(states_top_binade(row, x.format) - bottom) + 1;
    for (size_t i = 0; i < row->row.columns; i++) {
        const size_t of_column = draft_below(row, count);
        for (size_t at = i; at < x.count; at += row->row.columns) {
            const size_t binade = row->index % 2 ? draft_below(row, count) : of_column;
            const uint64_t sign = array_bits(x, at) & dtypes[x.format].sign;
            array_set_bits(x, at, sign | draft_in_binade(row, x.format, bottom + (int)binade));
        }
    }
}

const recipe recipe_output_range = {
    .name = "output-range",
    .hunts = "Outputs held in a narrower format, or a light part dropped despite a large output.",
    .needs = OP_PARTS,
    .least_rows = 4,
    .ample_rows = 32,
    .draw = states_draw_spread,
    .finish = finish_output_range};

static void draw_close(draft *row) {
    draft_noise(row, 0, FIXED_ONE / 2);
}

/* Every third column has a NaN or an infinity in one part, and that part has real weight. */
static void finish_nan_output(draft *row) {
    const dtype *type = &dtypes[row->row.kind.format];
    for (size_t i = row->index % 3; i < row->row.columns; i += 3) {
        const uint64_t nan = draft_nan(row, row->row.kind.format);
        const uint64_t special = row->index % 2 == 0 ? nan : (nan & type->sign) | type->infinity;
        array_set_bits(batch_array(&row->row, PARTS_X),
                       draft_below(row, row->length) * row->row.columns + i, special);
    }
}

const recipe recipe_nan_output = {
    .name = "nan-output",
    .hunts = "A NaN or an infinity in a live part's output, cleansed or spread to other columns.",
    .needs = OP_PARTS,
    .least_rows = 4,
    .ample_rows = 6,
    .draw = draw_close,
    .finish = finish_nan_output};

/* Each part in turn, with the one after it. All others are empty. */
static void draw_pair(draft *row) {
    draft_mask(row, 0, row->length);
    row->values[row->index % row->length] = row->values[(row->index + 1) % row->length] = 0;
}

/* The two weigh the same, and their outputs are 1 and 3. */
static void finish_pair(draft *row) {
    const array x = batch_array(&row->row, PARTS_X);
    for (size_t i = 0; i < 2; i++) {
        const size_t part = (row->index + i) % row->length;
        array_fill(array_slice(x, part * row->row.columns, row->row.columns),
                   dtype_encode(x.format, i == 0 ? 1 : 3));
        if (operation_has(row->row.kind.op, OP_WEIGHTS)) {
            array_set(states_sums(row), part, 1);
        }
    }
}

const recipe recipe_every_part = {
    .name = "every-part",
    .hunts = "Any one part, left out or counted twice, in the outputs or in their sum.",
    .needs = OP_PARTS,
    .draw = draw_pair,
    .finish = finish_pair};

/* Here `columns` is the head size. */
static const size_band smoke_heads = {{64, 8, 128, 33, 80, 1, 16, 7}, {2, 3, 8, 2, 33, 5}, 4000, 3};
static const size_band standard_heads[] = {
    {{128, 64, 80, 33, 96, 8, 7, 256}, {2, 2, 2, 2, 2, 2}, 16000, 16},
    {{64, 3, 40, 128, 17, 72, 129, 32}, {3, 4, 5, 7, 8, 9}, 16000, 8},
    {{8, 5, 16, 33, 4, 64, 1, 12}, {16, 31, 32, 33, 64, 65}, 16000, 8},
    {{2, 8, 3, 4, 1, 16, 5, 4}, {127, 128, 129, 200, 255, 256}, 12000, 8},
};

static void add_standard(planner *plan) {
    for (size_t i = 0; i < COUNT(standard_heads); i++) {
        plan_band(plan, &standard_heads[i], i);
    }
    for (size_t i = 0, columns; (columns = plan_swept_width(i, 512)) > 0; i++) {
        plan_within(plan, plan_case(plan, &recipe_mixed, columns, i), 16000, 4);
    }
    for (size_t i = 0, parts; (parts = plan_swept_width(i, 256)) > 0; i++) {
        plan_within(
            plan,
            (case_spec){.recipe = &recipe_mixed, .parts = parts, .columns = parts < 64 ? 32 : 8}, 0,
            12);
    }
    for (size_t parts = 1; parts <= 256; parts = plan_band_end(parts)) {
        plan_within(plan, (case_spec){.recipe = &recipe_mixed, .parts = parts, .columns = 8}, 0,
                    12);
    }
    /* Kernels are built for each head size, and have paths of their own for the fewest parts. */
    static const size_t head_sizes[] = {16, 32,  40,  48,  64,  72,  80,
                                        96, 112, 128, 160, 192, 256, 512};
    for (size_t i = 0; i < 4 * COUNT(head_sizes); i++) {
        plan_within(
            plan,
            (case_spec){.recipe = &recipe_mixed, .parts = 1 + i % 4, .columns = head_sizes[i / 4]},
            0, 12);
    }
    plan_between_powers(plan, 512, 512);
    plan_within(plan, (case_spec){.recipe = &recipe_mixed, .parts = 256, .columns = 512}, 0, 2);
    plan_every_placement(plan, 7, 12);
    plan_every_placement(plan, 128, 12);
    plan_standard(plan, 16);
    plan_wide_launch(plan, 128, 600000);
}

void merge_attention_plan(planner *plan) {
    if (plan->level == SUITE_SMOKE) {
        plan_smoke(plan, &smoke_heads, 129);
    } else if (plan->level == SUITE_STANDARD) {
        add_standard(plan);
    } else if (plan->level == SUITE_FULL) {
        plan_full(plan, 512);
        for (size_t parts = 2; parts <= 256; parts = plan_band_end(parts)) {
            planner_add(plan, (case_spec){.recipe = &recipe_every_part,
                                          .rows = parts,
                                          .parts = parts,
                                          .columns = 2});
        }
    } else {
        plan_huge(plan, 129);
    }
}

const operation merge_attention_operation = {
    .name = "merge_attention",
    .summary = "pairs (output, log-sum-exp) to one, as in split-KV decoding",
    .tensors = {[PARTS_X] = {"x", .axes = ROWS | PARTS | COLUMNS},
                [PARTS_LSE_IN] = {"lse_in", .axes = ROWS | PARTS, .format = AS_F32},
                [PARTS_Y] = {"y", .axes = ROWS | COLUMNS, .format = AS_OUTPUT},
                [PARTS_LSE] = {"lse", .axes = ROWS, .format = AS_F32}},
    .first_output = PARTS_Y,
    .logits = PARTS_LSE_IN,
    .main = PARTS_Y,
    .traits = OP_SUMS | OP_LOGARITHM | OP_LINEAR,
    .conventions =
        1 << CONVENTION_LSE_BASE | 1 << CONVENTION_EMPTY_LSE | 1 << CONVENTION_SUBNORMALS,
    .golden = golden,
    .plan = merge_attention_plan,
    .draw = draw_outputs};
