/* Judging a tall launch round by round gives what judging every row gives. */
#include "tests/harness/judge/support.h"

enum { PERIOD = 3, WIDTH = 2, HEIGHT = 5 * PERIOD + 2 };

static void compare_with_every_row(const contract *claim, const batch *tall, oracle *truth,
                                   uint64_t failed_rows) {
    const judgement plain = judged(claim, tall);
    judgement quick = {0};
    reason why;
    assert_true(judge_repeats(&quick, claim, tall, truth, &why));
    assert_int_equal(quick.rows, HEIGHT);
    assert_int_equal(quick.failed_rows, failed_rows);
    assert_int_equal(plain.failed_rows, failed_rows);
    assert_int_equal(quick.first_failure.row, plain.first_failure.row);
    assert_int_equal(quick.strictest, plain.strictest);
    assert_int_equal(quick.figures.elements, plain.figures.elements);
    assert_int_equal(quick.figures.correctly_rounded, plain.figures.correctly_rounded);
    assert_memory_equal(quick.profile.histogram, plain.profile.histogram,
                        sizeof plain.profile.histogram);
    assert_memory_equal(quick.profile.special, plain.profile.special, sizeof plain.profile.special);
}

static void check_operation(const operation *op) {
    const contract claim = declared(op, FORMAT_F16, "");
    batch few = {.kind = claim.kind, .rows = PERIOD, .columns = WIDTH, .parts = 1};
    assert_true(batch_allocate_inputs(&few) && batch_allocate_outputs(&few));
    const double x[PERIOD * WIDTH] = {0, 1, -INFINITY, 2, 3, -0.5};
    for (size_t i = 0; i < sizeof x / sizeof *x; i++) {
        set_value(&few, "x", i, x[i]);
    }
    set_golden(&few);
    oracle *truth = oracle_create(&few);
    batch tall;
    assert_true(batch_repeat(&tall, &few, HEIGHT));
    compare_with_every_row(&claim, &tall, truth, 0);
    const size_t width = batch_width(&tall, op->main);
    for (size_t row = 0; row < HEIGHT; row++) { /* one wrong row, wherever it is */
        set_bits(&tall, "y", row * width, get_bits(&tall, "y", row * width) ^ 0x400);
        compare_with_every_row(&claim, &tall, truth, 1);
        set_bits(&tall, "y", row * width, get_bits(&tall, "y", row * width) ^ 0x400);
    }
    for (size_t row = 1; row < HEIGHT; row += PERIOD) { /* the same wrong row in every round */
        set_bits(&tall, "y", row * width, get_bits(&tall, "y", row * width) ^ 0x400);
    }
    compare_with_every_row(&claim, &tall, truth, 6);
    oracle_destroy(truth);
    batch_free(&tall);
    batch_free(&few);
}

static void rounds_add_up_to_the_rows(void **state) {
    (void)state;
    check_operation(&softmax_operation);
    check_operation(&argmax_operation);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(rounds_add_up_to_the_rows)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
