/* What the judge lets softmax, log_softmax and logsumexp do, and what not. */
#include "tests/harness/judge/support.h"

#include "vectors/random.h"

/* Noise in [-spread, 0], with the reference's results. */
static batch noisy_row(const contract *claim, size_t columns, double spread) {
    batch data = blank_row(claim, columns, 1);
    random_stream draw = {columns};
    for (size_t i = 0; i < columns; i++) {
        set_value(&data, "x", i, -spread * (double)random_below(&draw, 1024) / 1024);
    }
    set_golden(&data);
    return data;
}

static void scale_results(batch *data, double factor) {
    for (size_t i = 0; i < data->columns; i++) {
        set_value(data, "y", i, get_value(data, "y", i) * factor);
    }
}

static void a_wrong_sum_is_told_from_a_wrong_element(void **state) {
    (void)state;
    const contract claim = declared(&softmax_operation, FORMAT_F32, "");
    batch data = noisy_row(&claim, 131072, 4);
    scale_results(&data, 1 + 1e-4); /* within what 544 steps can do */
    assert_passes("", &data);
    assert_fails("lanes=131072", &data);
    assert_fails("accuracy=wide", &data);
    add_to_bits(&data, "y", 70000, 100); /* far less than that, but of one element */
    judgement found = judged(&claim, &data);
    assert_int_equal(found.first_failure.kind, FAILURE_SHAPE);
    assert_int_equal(found.first_failure.column, 70000);
    assert_true(found.figures.bound_used > 1);
    set_golden(&data);
    scale_results(&data, 1.01);
    found = judged(&claim, &data);
    assert_int_equal(found.first_failure.kind, FAILURE_NORMALIZER);
    assert_true(fabs(found.first_failure.factor - 1.01) < 1e-5);
    assert_passes("lanes=1", &data);
    scale_results(&data, 0);
    assert_fails("lanes=1", &data);
    batch_free(&data);
}

static void the_shape_loosens_with_distance_only(void **state) {
    (void)state;
    const contract claim = declared(&softmax_operation, FORMAT_F32, "");
    batch data = golden_row_of(&claim, VALUES(0, 0, -0.5, -60));
    add_to_bits(&data, "y", 3, 90);
    assert_passes("", &data);
    add_to_bits(&data, "y", 3, 200);
    assert_fails("", &data);
    set_golden(&data);
    add_to_bits(&data, "y", 2, 90);
    assert_fails("", &data);
    batch_free(&data);
}

static void a_nan_for_a_number_fails_in_every_class(void **state) {
    (void)state;
    const operation *const tried[] = {&softmax_operation, &log_softmax_operation,
                                      &logsumexp_operation};
    for (size_t i = 0; i < 3; i++) {
        const contract claim = declared(tried[i], FORMAT_BF16, "accuracy=native prescaled lanes=1");
        batch data = noisy_row(&claim, 1000, 1e30);
        set_bits(&data, "y", named(&data, "y").count - 1, 0xffc1);
        const judgement found = judged(&claim, &data);
        assert_int_equal(judgement_verdict(&found), VERDICT_FAIL);
        assert_int_equal(found.first_failure.kind, FAILURE_SPECIAL);
        assert_int_equal(found.strictest, ACCURACY_COUNT);
        batch_free(&data);
    }
}

static void a_bound_that_says_nothing_never_passes_but_can_fail(void **state) {
    (void)state;
    const contract claim = declared(&softmax_operation, FORMAT_BF16, "accuracy=native");
    batch data = noisy_row(&claim, 50000, 4);
    assert_int_equal(verdict_under("accuracy=native", &data), VERDICT_INCONCLUSIVE);
    add_to_bits(&data, "y", 7, 128); /* doubled */
    assert_fails("accuracy=native", &data);
    scale_results(&data, 0);
    assert_fails("accuracy=native lanes=1", &data);
    for (size_t i = 3; i < data.columns; i++) {
        set_value(&data, "x", i, -INFINITY);
    }
    set_golden(&data);
    assert_passes("accuracy=native", &data);
    scale_results(&data, 1.2);
    assert_fails("accuracy=native", &data);
    batch_free(&data);
}

static void length_and_size_are_told_apart_as_reasons_for_no_verdict(void **state) {
    (void)state;
    const contract claim = declared(&softmax_operation, FORMAT_F32, "prescaled lanes=1");
    batch data = golden_row_of(&claim, VALUES(-1e7, -1e7));
    judgement found = judged(&claim, &data);
    assert_true(found.inconclusive_rows == 1 && found.unjudged.length == 0);
    assert_true(found.unjudged.maximum == 1e7);
    batch_free(&data);
    data = noisy_row(&claim, 600000, 1);
    found = judged(&claim, &data);
    assert_true(found.unjudged.length == 600000 && found.unjudged.maximum == 0);
    batch_free(&data);
}

static void special_rows_follow_the_declared_convention(void **state) {
    (void)state;
    const contract claim = declared(&softmax_operation, FORMAT_F16, "");
    batch data = golden_row_of(&claim, VALUES(-INFINITY, -INFINITY));
    assert_passes("", &data);
    assert_fails("masked-row=zero", &data);
    set_values(&data, "y", VALUES(0, -0.0));
    assert_passes("masked-row=zero", &data);
    const judgement found = judged(&claim, &data);
    assert_int_equal(found.failed_rows, 1);
    assert_int_equal(found.profile.shown[CONVENTION_MASKED_ROW], 1 << MASKED_GIVES_ZERO);
    set_values(&data, "x", VALUES(0, -INFINITY));
    set_values(&data, "y", VALUES(1, 0x1p-24));
    assert_fails("accuracy=native", &data);
    set_values(&data, "x", VALUES(INFINITY, -INFINITY));
    set_values(&data, "y", VALUES(NAN, 0));
    assert_fails("masked-row=zero", &data);
    batch_free(&data);
}

static void underflow_has_an_absolute_allowance(void **state) {
    (void)state;
    const contract claim = declared(&softmax_operation, FORMAT_F32, "");
    batch data = golden_row_of(&claim, VALUES(0, -1, -100));
    assert_int_equal(get_bits(&data, "y", 2), 19);
    set_bits(&data, "y", 2, 20);
    assert_passes("subnormals=keep", &data);
    assert_fails("subnormals=flush", &data);
    assert_fails("accuracy=wide", &data);
    set_bits(&data, "y", 2, 30);
    assert_fails("", &data);
    set_bits(&data, "y", 2, 0);
    assert_passes("", &data);
    assert_passes("accuracy=exact subnormals=flush", &data);
    assert_fails("subnormals=keep", &data);
    set_values(&data, "x", VALUES(0, -1, -200));
    set_value(&data, "y", 2, -0x1p-149);
    assert_fails("", &data);
    batch_free(&data);

    const contract half = declared(&softmax_operation, FORMAT_F16, "");
    data = golden_row_of(&half, VALUES(0, -12));
    set_bits(&data, "y", 1, 0); /* an f16 subnormal is an ordinary probability */
    assert_fails("accuracy=native subnormals=flush", &data);
    batch_free(&data);
}

static void the_strictest_class_is_found_whatever_is_declared(void **state) {
    (void)state;
    static const struct {
        uint32_t ulps_off;
        accuracy_id meets;
    } rows[] = {
        {0, ACCURACY_EXACT}, {1, ACCURACY_STAGED}, {8, ACCURACY_MIXED}, {99, ACCURACY_COUNT}};
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
        for (accuracy_id accuracy = 0; accuracy < ACCURACY_COUNT; accuracy++) {
            contract claim = declared(&softmax_operation, FORMAT_F16, "");
            claim.accuracy = accuracy;
            batch data = golden_row_of(&claim, VALUES(0, 0, 0, 0, 0, -0.125));
            add_to_bits(&data, "y", 5, rows[i].ulps_off);
            const judgement found = judged(&claim, &data);
            assert_int_equal(found.strictest, rows[i].meets);
            assert_int_equal(found.failed_rows, accuracy < rows[i].meets);
            batch_free(&data);
        }
    }
}

static void log_softmax_is_bounded_absolutely_and_not_by_the_maximum(void **state) {
    (void)state;
    const contract claim = declared(&log_softmax_operation, FORMAT_F32, "");
    batch data = golden_row_of(&claim, VALUES(0, -17));
    set_values(&data, "y", VALUES(0, -17));
    const judgement found = judged(&claim, &data);
    assert_int_equal(found.failed_rows, 0);
    assert_true(found.figures.max_ulp < 1 && found.figures.max_ulp_apart > 1e6);
    assert_fails("accuracy=wide", &data);
    set_values(&data, "x", VALUES(1000, 1000));
    const float folded = 1000.0F - (1000.0F + (float)M_LN2);
    set_values(&data, "y", VALUES(folded, folded));
    assert_fails("", &data);
    assert_passes("prescaled", &data);
    batch_free(&data);
}

static void results_beyond_the_format_round_to_infinity(void **state) {
    (void)state;
    const contract claim = declared(&log_softmax_operation, FORMAT_F16, "");
    batch data = golden_row_of(&claim, VALUES(60000, -60000, 59982));
    assert_true(isinf(get_value(&data, "y", 1)));
    assert_passes("accuracy=exact", &data);
    set_value(&data, "y", 1, -65504);
    assert_fails("accuracy=native", &data);
    set_golden(&data);
    set_value(&data, "y", 2, -INFINITY);
    assert_fails("accuracy=native", &data);
    batch_free(&data);
}

static void exact_sees_a_hair_that_no_double_holds(void **state) {
    (void)state;
    const contract claim = declared(&log_softmax_operation, FORMAT_BF16, "");
    batch data = golden_row_of(&claim, VALUES(0x1p100, -0x1p92));
    assert_int_equal(get_bits(&data, "y", 1), 0xf181);
    assert_passes("accuracy=exact", &data);
    set_bits(&data, "y", 1, 0xf180); /* ties to even */
    assert_fails("accuracy=exact", &data);
    const judgement found = judged(&claim, &data);
    assert_int_equal(found.strictest, ACCURACY_WIDE);
    assert_int_equal(found.figures.correctly_rounded, 0);
    batch_free(&data);
}

static void logsumexp_keeps_its_infinities(void **state) {
    (void)state;
    const contract claim = declared(&logsumexp_operation, FORMAT_F32, "");
    batch data = golden_row_of(&claim, VALUES(INFINITY, 2, 3));
    assert_passes("", &data);
    set_value(&data, "y", 0, NAN);
    assert_fails("", &data);
    set_values(&data, "x", VALUES(-INFINITY, -INFINITY, -INFINITY));
    assert_fails("", &data);
    set_value(&data, "y", 0, -INFINITY);
    assert_passes("", &data);
    batch_free(&data);
}

static void figures_are_in_ulps_of_the_true_value(void **state) {
    (void)state;
    const contract claim = declared(&softmax_operation, FORMAT_F32, "");
    batch data = golden_row_of(&claim, VALUES(1, 1, 1, 1, -INFINITY));
    add_to_bits(&data, "y", 0, 3);
    add_to_bits(&data, "y", 1, -2); /* below 0.25 the spacing halves */
    const judgement found = judged(&claim, &data);
    assert_int_equal(found.figures.elements, 4);
    assert_int_equal(found.figures.correctly_rounded, 2);
    assert_true(found.figures.max_ulp == 3 && found.figures.sum_ulp == 4);
    assert_true(histogram_p99(found.profile.histogram, INFINITY) == 3);
    /* The terms are exact, so the two results differ by 6.5 of the 10.02 u that divisions may add.
     */
    assert_true(found.figures.bound_used > 0.6 && found.figures.bound_used < 0.7);
    batch_free(&data);
}

static void an_overflow_fails_beside_the_lowest_value_too(void **state) {
    (void)state;
    enum { WIDTH = 65537 };
    const contract claim = declared(&logsumexp_operation, FORMAT_F16, "");
    batch data = blank_row(&claim, WIDTH, 1);
    for (size_t i = 0; i < WIDTH; i++) {
        set_bits(&data, "x", i, dtype_lowest(FORMAT_F16));
    }
    set_golden(&data);
    assert_int_equal(verdict_under("accuracy=native lanes=1", &data), VERDICT_INCONCLUSIVE);
    set_value(&data, "y", 0, INFINITY);
    assert_fails("accuracy=native lanes=1", &data);
    batch_free(&data);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_overflow_fails_beside_the_lowest_value_too),
        cmocka_unit_test(a_wrong_sum_is_told_from_a_wrong_element),
        cmocka_unit_test(the_shape_loosens_with_distance_only),
        cmocka_unit_test(a_nan_for_a_number_fails_in_every_class),
        cmocka_unit_test(a_bound_that_says_nothing_never_passes_but_can_fail),
        cmocka_unit_test(length_and_size_are_told_apart_as_reasons_for_no_verdict),
        cmocka_unit_test(special_rows_follow_the_declared_convention),
        cmocka_unit_test(underflow_has_an_absolute_allowance),
        cmocka_unit_test(the_strictest_class_is_found_whatever_is_declared),
        cmocka_unit_test(log_softmax_is_bounded_absolutely_and_not_by_the_maximum),
        cmocka_unit_test(results_beyond_the_format_round_to_infinity),
        cmocka_unit_test(exact_sees_a_hair_that_no_double_holds),
        cmocka_unit_test(logsumexp_keeps_its_infinities),
        cmocka_unit_test(figures_are_in_ulps_of_the_true_value),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
