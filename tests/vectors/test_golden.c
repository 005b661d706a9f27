/* golden_find() gives the reference only a row's distinct values. That must change nothing. */
#include "reference/reference.h"
#include "tests/vectors/named.h"
#include "vectors/golden.h"
#include "vectors/recipes/recipe.h"
#include "vectors/suite.h"

#include <math.h>

enum { HEIGHT = 12, WIDTH = 1200 };

static void assert_same(const answer *got, const answer *expected, format_id format) {
    assert_int_equal(got->bits, expected->bits);
    assert_int_equal(got->is_real, expected->is_real);
    if (expected->is_real) {
        const long double value = golden_value(expected, format);
        assert_true(fabsl(golden_value(got, format) - value) <= 0x1p-58 * fabsl(value));
    }
}

static void distinct_values_give_the_whole_row(void **state) {
    (void)state;
    static answer expected[WIDTH];
    static logit_entry entries[WIDTH];
    const case_spec spec = {.recipe = &recipe_mixed, .rows = HEIGHT, .columns = WIDTH, .parts = 1};
    for (format_id format = 0; format < DTYPE_COUNT; format++) {
        batch data;
        assert_null(case_generate(&data, &spec,
                                  &(signature){.op = &softmax_operation, .format = format}, 0));
        for (size_t row = 0; row < HEIGHT; row++) {
            golden_row found;
            assert_null(golden_find(&found, &data, row));
            for (size_t i = 0; i < WIDTH; i++) {
                const uint64_t bits = array_bits(named(&data, "x"), row * WIDTH + i);
                entries[i] =
                    (logit_entry){.x_low = (uint32_t)bits, .x_high = bits >> 32, .count = 1};
            }
            const logits whole = {{.format = format,
                                   .scale = {1, 0},
                                   .softcap = {1, 0},
                                   .slope = {1, 0},
                                   .cap = CAP_NONE},
                                  entries,
                                  WIDTH};
            assert_true(reference_softmax(expected, (scaled_format){format, {1, 0}}, whole,
                                          logits_top(whole), false, false));
            for (size_t i = 0; i < WIDTH; i++) {
                assert_same(&found.of[softmax_operation.main][i], &expected[i], format);
            }
            golden_free(&found);
        }
        batch_free(&data);
    }
}

static void an_empty_row_has_an_answer_except_for_argmax(void **state) {
    (void)state;
    uint16_t nothing, y;
    batch data = {
        .kind = {.op = &logsumexp_operation}, .rows = 1, .parts = 1, .tensors = {&nothing}};
    data.tensors[logsumexp_operation.main] = &y;
    assert_null(golden_fill(&data));
    assert_true(get_value(&data, "y", 0) == -INFINITY);
    data.kind.op = &argmax_operation;
    assert_non_null(golden_fill(&data));
}

static void an_unknown_format_has_no_answer(void **state) {
    (void)state;
    uint64_t x = 0, y = 0;
    for (format_id format = DTYPE_COUNT; format < FORMAT_END; format++) {
        const batch data = {.kind = {.op = &softmax_operation, .format = format},
                            .rows = 1,
                            .parts = 1,
                            .columns = 1,
                            .tensors = {&x, &y}};
        assert_non_null(golden_fill(&data));
    }
}

/* The tile [1] after the state (2, 3), with both halves of the state in f32. */
static void a_flash_update_fills_every_output_in_its_format(void **state) {
    (void)state;
    batch data = {.kind = {.op = &flash_update_operation,
                           .format = FORMAT_F16,
                           .state = STATE_F32,
                           .declared = ~0U},
                  .rows = 1,
                  .columns = 1,
                  .parts = 1};
    assert_true(batch_allocate_inputs(&data) && batch_allocate_outputs(&data));
    set_bits(&data, "x", 0, 0x3c00);
    set_bits(&data, "max_in", 0, 0x40000000);
    set_bits(&data, "sum_in", 0, 0x40400000);
    assert_null(golden_fill(&data));
    assert_int_equal(get_bits(&data, "y", 0), dtype_encode(FORMAT_F16, exp(-1)));
    assert_int_equal(get_bits(&data, "max", 0), dtype_encode(FORMAT_F32, 2));
    assert_int_equal(get_bits(&data, "sum", 0), dtype_encode(FORMAT_F32, 3 + exp(-1)));
    assert_int_equal(get_bits(&data, "rescale", 0), dtype_encode(FORMAT_F32, 1));
    assert_int_equal(get_bits(&data, "tile_max", 0), dtype_encode(FORMAT_F32, 1));
    batch_free(&data);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(distinct_values_give_the_whole_row),
        cmocka_unit_test(an_empty_row_has_an_answer_except_for_argmax),
        cmocka_unit_test(an_unknown_format_has_no_answer),
        cmocka_unit_test(a_flash_update_fills_every_output_in_its_format),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
