/* What the recipes promise: whole kinds covered, sound states, and rows that stay the same. */
#include "tests/vectors/named.h"
#include "vectors/golden.h"
#include "vectors/recipes/recipe.h"
#include "vectors/suite.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static batch generate(const recipe *method, signature kind, size_t rows, size_t length,
                      uint64_t seed) {
    const bool attention = operation_has(kind.op, OP_PARTS);
    const case_spec spec = {.recipe = method,
                            .rows = rows,
                            .columns = attention ? 3 : length,
                            .parts = attention ? length : 1};
    batch data;
    assert_null(case_generate(&data, &spec, &kind, seed));
    return data;
}

static batch logits_of(const recipe *method, format_id format, size_t rows, size_t length) {
    return generate(method, (signature){.op = &softmax_operation, .format = format}, rows, length,
                    0);
}

static bool starts_alike(const batch *few, const batch *many) {
    const batch start = batch_rows(many, 0, few->rows);
    bool alike = true;
    FOR_INPUTS(tensor, few) {
        alike = alike && array_equals(batch_array(few, tensor), batch_array(&start, tensor));
    }
    return alike;
}

/* A sum is 0 beside an empty maximum, NaN, or normal beside a finite one; and the total fits. */
static void check_states(const batch *data) {
    if (!operation_has(data->kind.op, OP_TAKES_STATES)) {
        return;
    }
    const dtype *sums = &dtypes[named(data, "sum_in").format];
    const format_id maxima = named(data, "max_in").format;
    const size_t width = named(data, "sum_in").count / data->rows;
    double total = 0;
    for (size_t i = 0; i < data->rows * width; i++) {
        const double max = get_value(data, "max_in", i), sum = get_value(data, "sum_in", i);
        if (sum == 0) {
            assert_true(max <= dtype_decode(maxima, dtype_lowest(maxima)));
        } else if (!isnan(sum)) {
            assert_true(isfinite(max) && sum >= ldexp(1, sums->min_exponent));
        }
        total = (i % width == 0 ? 0 : total) + (isnan(sum) ? 0 : sum);
        assert_true(total <= ldexp(1, sums->max_exponent));
    }
}

static void check_recipe(const recipe *method, signature kind, size_t length) {
    const size_t rows = length > 1000 ? 4 : method->least_rows + 8;
    batch many = generate(method, kind, rows, length, 7),
          few = generate(method, kind, 2, length, 7);
    assert_true(starts_alike(&few, &many));
    check_states(&many);
    batch_free(&many);
    batch_free(&few);
}

static void every_recipe_draws_sound_rows_at_any_length(void **state) {
    (void)state;
    const size_t lengths[] = {1, 2, 3, 4, 7, 64, 257, 2100};
    size_t turn = 0;
    for (const recipe *const *method = recipe_catalogue; *method != NULL; method++) {
        assert_true(strlen((*method)->hunts) > 20);
        FOR_OPERATIONS(op) {
            for (size_t i = 0; recipe_serves(*method, op) && op->generate == NULL && i < 8;
                 i++, turn++) {
                const signature kind = {
                    .op = op, .format = turn % DTYPE_COUNT, .state = turn / DTYPE_COUNT % 3};
                check_recipe(*method, kind, lengths[i]);
            }
        }
    }
}

static void a_million_states_fit_an_f16_sum(void **state) {
    (void)state;
    const signature kind = {.op = &merge_operation, .format = FORMAT_F16, .state = STATE_STORAGE};
    batch data = generate(&recipe_weights, kind, 1, 1049603, 0);
    check_states(&data);
    batch_free(&data);
}

static void another_seed_gives_other_rows(void **state) {
    (void)state;
    batch first = generate(&recipe_mixed, (signature){.op = &softmax_operation}, 1, 64, 0);
    batch second = generate(&recipe_mixed, (signature){.op = &softmax_operation}, 1, 64, 1);
    assert_false(starts_alike(&first, &second));
    batch_free(&first);
    batch_free(&second);
}

static bool is_spike(double value) {
    return value > 50 || value == -20;
}

static bool is_finite(double value) {
    return isfinite(value);
}

static bool is_nan(double value) {
    return isnan(value);
}

static bool is_tooth(double value) {
    return value > -5.5;
}

static void check_every_column(const recipe *method, size_t rows, size_t length,
                               bool (*is_marked)(double)) {
    batch data = logits_of(method, FORMAT_BF16, rows, length);
    for (size_t column = 0; column < length; column++) {
        size_t row = 0;
        while (row < rows && !is_marked(get_value(&data, "x", row * length + column))) {
            row++;
        }
        assert_true(row < rows);
    }
    batch_free(&data);
}

static void moving_marks_reach_every_column(void **state) {
    (void)state;
    for (size_t length = 1; length < 70; length++) {
        check_every_column(&recipe_spike, length, length, is_spike);
    }
    check_every_column(&recipe_spike, 1025, 1025, is_spike);
    check_every_column(&recipe_lone, 259, 259, is_finite);
    check_every_column(&recipe_nan, 325, 259, is_nan);
    check_every_column(&recipe_comb, 65, 8197, is_tooth);
}

static void any_six_bits_of_a_column_take_every_value(void **state) {
    (void)state;
    enum { LENGTH = 16392, COLUMN_BITS = 14 };
    batch data = logits_of(&recipe_every_lane, FORMAT_BF16, 64, LENGTH);
    uint64_t seen[COLUMN_BITS] = {0};
    for (size_t i = 0; i < data.rows * LENGTH; i++) {
        for (int low = 0; low < COLUMN_BITS && is_spike(get_value(&data, "x", i)); low++) {
            seen[low] |= UINT64_C(1) << (i % LENGTH >> low) % 64;
        }
    }
    for (int low = 0; low + 6 <= COLUMN_BITS; low++) {
        assert_int_equal(seen[low], UINT64_MAX);
    }
    batch_free(&data);
}

static void the_tour_soon_reaches_every_tile_edge(void **state) {
    (void)state;
    enum { LENGTH = 50257 };
    tour stops;
    assert_true(tour_make(&stops, LENGTH, RECIPE_MOST_STOPS_A_ROW));
    static bool visited[LENGTH];
    for (size_t i = 0; i < stops.count; i++) {
        visited[stops.columns[i]] = true;
    }
    for (size_t tile = 1; tile < LENGTH; tile *= 2) {
        const size_t last_start = (LENGTH - 1) / tile * tile;
        assert_true(visited[tile - 1] && visited[tile]);
        assert_true(visited[last_start - 1] && visited[last_start]);
    }
    free(stops.columns);
}

static void every_exponent_comes_with_both_signs(void **state) {
    (void)state;
    for (format_id format = 0; format < DTYPE_COUNT; format++) {
        const dtype *type = &dtypes[format];
        const size_t fields = 2 * (size_t)type->max_exponent + 1;
        batch data = logits_of(&recipe_binades, format, 2 * fields, 67);
        bool seen[4096] = {false};
        for (size_t i = 0; i < data.rows * data.columns; i++) {
            seen[get_bits(&data, "x", i) >> (type->precision - 1)] = true;
        }
        for (size_t field = 0; field < fields; field++) {
            assert_true(seen[field] && seen[fields + 1 + field]);
        }
        batch_free(&data);
    }
}

static void every_gap_comes_alone_and_nans_come_in_every_form(void **state) {
    (void)state;
    batch gaps = logits_of(&recipe_gaps, FORMAT_F32, 896, 2);
    bool seen[112] = {false};
    for (size_t i = 0; i < 2 * gaps.rows; i += 2) {
        const double gap = fabs(get_value(&gaps, "x", i) - get_value(&gaps, "x", i + 1));
        seen[gap < 112 ? (size_t)gap : 111] = true;
    }
    assert_null(memchr(seen, false, sizeof seen));
    batch_free(&gaps);

    batch nans = logits_of(&recipe_nan, FORMAT_F16, 325, 259);
    static bool patterns[1 << 16];
    for (size_t i = 0; i < nans.rows * nans.columns; i++) {
        patterns[get_bits(&nans, "x", i)] = true;
    }
    const uint32_t forms[] = {0x7c01, 0x7e00, 0x7fff};
    for (size_t i = 0; i < 3; i++) {
        assert_true(patterns[forms[i]] && patterns[forms[i] | 0x8000]);
    }
    batch_free(&nans);
}

static void empty_parts_carry_the_declared_marker(void **state) {
    (void)state;
    for (int marker = 0; marker <= EMPTY_IS_EITHER; marker++) {
        const signature kind = {.op = &merge_attention_operation,
                                .convention = {[CONVENTION_EMPTY_LSE] = marker}};
        batch data = generate(&recipe_masked_row, kind, 1, 40, 0);
        size_t positive = 0;
        for (size_t part = 0; part < data.parts; part++) {
            assert_true(isinf(get_value(&data, "lse_in", part)));
            positive += get_value(&data, "lse_in", part) > 0;
        }
        assert_int_equal(positive == 0, marker == EMPTY_IS_MINUS_INFINITY);
        assert_int_equal(positive == data.parts, marker == EMPTY_IS_PLUS_INFINITY);
        batch_free(&data);
    }
}

/* The first recorded row follows "the United States of", and token 2253 is " America". */
static void the_recording_is_whole(void **state) {
    (void)state;
    const signature kind = {.op = &argmax_operation, .format = FORMAT_F32};
    batch data = generate(&recipe_gpt2_logits, kind, 1, GPT2_VOCABULARY, 0);
    assert_true(batch_allocate_outputs(&data));
    assert_null(golden_fill(&data));
    assert_int_equal(get_bits(&data, "y", 0), 2253);
    batch_free(&data);

    data = logits_of(&recipe_gpt2_attention, FORMAT_F32, GPT2_SCORE_ROWS, GPT2_CONTEXT);
    for (size_t i = 0; i < data.rows * data.columns; i++) {
        const size_t query = (GPT2_CONTEXT - 1 - 37 * (i / GPT2_CONTEXT)) % GPT2_CONTEXT;
        assert_int_equal(fabs(get_value(&data, "x", i)) < 1000, i % GPT2_CONTEXT <= query);
    }
    batch_free(&data);
}

static void a_case_of_another_operation_is_refused(void **state) {
    (void)state;
    const case_spec spec = {.recipe = &recipe_weights, .rows = 1, .columns = 4, .parts = 1};
    batch data;
    assert_non_null(case_generate(&data, &spec, &(signature){.op = &softmax_operation}, 0));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_recipe_draws_sound_rows_at_any_length),
        cmocka_unit_test(a_million_states_fit_an_f16_sum),
        cmocka_unit_test(another_seed_gives_other_rows),
        cmocka_unit_test(moving_marks_reach_every_column),
        cmocka_unit_test(any_six_bits_of_a_column_take_every_value),
        cmocka_unit_test(the_tour_soon_reaches_every_tile_edge),
        cmocka_unit_test(every_exponent_comes_with_both_signs),
        cmocka_unit_test(every_gap_comes_alone_and_nans_come_in_every_form),
        cmocka_unit_test(empty_parts_carry_the_declared_marker),
        cmocka_unit_test(the_recording_is_whole),
        cmocka_unit_test(a_case_of_another_operation_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
