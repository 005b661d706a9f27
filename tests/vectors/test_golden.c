/* golden_row() gives the reference only a row's distinct values. That must change nothing. */
#include "reference/reference.h"
#include "vectors/golden.h"
#include "vectors/recipes/recipe.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum { ROWS = 12, COLUMNS = 1200 };

static void assert_same(const answer *got, const answer *expected, format_id format) {
    assert_int_equal(got->bits, expected->bits);
    assert_int_equal(got->is_real, expected->is_real);
    if (expected->is_real) {
        const double value = golden_value(expected, format);
        assert_true(fabs(golden_value(got, format) - value) <= 0x1p-50 * fabs(value));
    }
}

static void distinct_values_give_the_whole_row(void **state) {
    (void)state;
    static answer got[COLUMNS], expected[COLUMNS];
    const case_spec spec = {.recipe = &recipe_mixed, .rows = ROWS, .columns = COLUMNS, .parts = 1};
    for (format_id format = 0; format < FORMAT_COUNT; format++) {
        batch data;
        assert_null(case_generate(&data, &spec, &(signature){.format = format}, 0));
        for (size_t row = 0; row < ROWS; row++) {
            assert_null(golden_row((answer *[SLOT_COUNT]){[SLOT_Y] = got}, &data, row));
            assert_true(reference_softmax(expected, format, data.bits[SLOT_X] + row * COLUMNS, NULL,
                                          COLUMNS, false));
            for (size_t i = 0; i < COLUMNS; i++) {
                assert_same(&got[i], &expected[i], format);
            }
        }
        batch_free(&data);
    }
}

static void an_empty_row_has_an_answer_except_for_argmax(void **state) {
    (void)state;
    uint32_t nothing;
    answer y;
    answer *const answers[SLOT_COUNT] = {[SLOT_Y] = &y};
    batch data = {.kind = {.op = OP_LOGSUMEXP}, .rows = 1, .parts = 1, .bits = {&nothing}};
    assert_null(golden_row(answers, &data, 0));
    assert_true(golden_value(&y, FORMAT_BF16) == -INFINITY);
    data.kind.op = OP_ARGMAX;
    assert_non_null(golden_row(answers, &data, 0));
}

/* The tile [1] after the state (2, 3), with both halves of the state in f32. */
static void a_flash_update_fills_every_output_in_its_format(void **state) {
    (void)state;
    uint32_t x = 0x3c00, max = 0x40000000, sum = 0x40400000;
    const batch data = {
        .kind = {.op = OP_FLASH_UPDATE, .format = FORMAT_F16, .state = STATE_F32, .tile_max = true},
        .rows = 1,
        .columns = 1,
        .parts = 1,
        .bits = {[SLOT_X] = &x, [SLOT_MAX_IN] = &max, [SLOT_SUM_IN] = &sum}};
    const double expected[] = {[SLOT_Y] = exp(-1),
                               [SLOT_MAX] = 2,
                               [SLOT_SUM] = 3 + exp(-1),
                               [SLOT_RESCALE] = 1,
                               [SLOT_TILE_MAX] = 1};
    answer got[SLOT_COUNT], *answers[SLOT_COUNT];
    for (slot_id slot = 0; slot < SLOT_COUNT; slot++) {
        answers[slot] = &got[slot];
    }
    assert_null(golden_row(answers, &data, 0));
    for (slot_id slot = SLOT_Y; slot <= SLOT_TILE_MAX; slot++) {
        assert_int_equal(got[slot].bits,
                         dtype_encode(slot == SLOT_Y ? FORMAT_F16 : FORMAT_F32, expected[slot]));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(distinct_values_give_the_whole_row),
        cmocka_unit_test(an_empty_row_has_an_answer_except_for_argmax),
        cmocka_unit_test(a_flash_update_fills_every_output_in_its_format),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
