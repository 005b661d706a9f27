/* Exact steps, impossible results, and what each declaration about arithmetic allows. */
#include "tests/harness/judge/support.h"

#include "vectors/random.h"

enum { WIDE = 131072 };

static batch noise(const operation *op, format_id format, size_t columns) {
    const contract claim = declared(op, format, "");
    batch data = blank_row(&claim, columns, 1);
    random_stream draw = {columns};
    for (size_t i = 0; i < columns; i++) {
        set_value(&data, "x", i, -(double)random_below(&draw, 256) / 16);
    }
    set_golden(&data);
    return data;
}

static void scale(batch *data, const char *tensor, double factor) {
    for (size_t i = 0; i < named(data, tensor).count; i++) {
        set_value(data, tensor, i, get_value(data, tensor, i) * factor);
    }
}

static double normalizer_allowed(const char *text, const batch *data) {
    const contract claim = declared(data->kind.op, data->kind.format, text);
    return judged(&claim, data).figures.normalizer_allowed;
}

static void impossible_rows_fail_where_the_bound_says_nothing(void **state) {
    (void)state;
    batch data = noise(&softmax_operation, FORMAT_BF16, WIDE);
    assert_int_equal(verdict_under("accuracy=native", &data), VERDICT_INCONCLUSIVE);
    scale(&data, "y", 16); /* as a sum that stalls in 16 bits does */
    assert_int_equal(verdict_under("accuracy=native", &data), VERDICT_INCONCLUSIVE);
    scale(&data, "y", 1024);
    assert_true(get_value(&data, "y", 0) < 3);
    assert_fails("accuracy=native", &data); /* some are above 1 */
    assert_fails("accuracy=native lanes=1", &data);
    set_golden(&data);
    scale(&data, "y", 1.0 / 64); /* the sum would be above twice the number of terms */
    assert_fails("accuracy=native", &data);
    batch_free(&data);

    data = noise(&logsumexp_operation, FORMAT_BF16, WIDE);
    set_value(&data, "y", 0, -0.5); /* below the maximum */
    assert_fails("accuracy=native", &data);
    set_value(&data, "y", 0, log(WIDE) + 2);
    assert_fails("accuracy=native", &data);
    batch_free(&data);
}

static void a_probability_just_above_one_fails_in_every_class(void **state) {
    (void)state;
    for (format_id format = 0; format < DTYPE_COUNT; format++) {
        contract claim = declared(&softmax_operation, format, "");
        batch data = golden_row_of(&claim, VALUES(0, -50));
        add_to_bits(&data, "y", 0, 1);
        for (claim.accuracy = 0; claim.accuracy < ACCURACY_COUNT; claim.accuracy++) {
            assert_int_equal(judged(&claim, &data).failed_rows, 1);
        }
        batch_free(&data);
    }
}

static void an_epsilon_fails_unless_it_is_declared(void **state) {
    (void)state;
    const contract claim = declared(&softmax_operation, FORMAT_F32, "");
    batch data = golden_row_of(&claim, VALUES(0));
    set_value(&data, "y", 0, 1 / (1 + 1e-6F));
    assert_fails("", &data);
    assert_fails("epsilon=1e-7", &data);
    assert_passes("epsilon=1e-6", &data);
    batch_free(&data);
}

static void a_sum_of_equal_terms_is_exact(void **state) {
    (void)state;
    const contract claim = declared(&normalizer_operation, FORMAT_F32, "");
    batch data = blank_row(&claim, WIDE, 1);
    set_golden(&data);
    add_to_bits(&data, "sum", 0, 1);
    assert_fails("lanes=1", &data);
    assert_passes("exp=metal", &data); /* whose e^0 may be 3 ULPs off */
    batch_free(&data);
}

static void two_passes_tighten_the_normalizer_sevenfold(void **state) {
    (void)state;
    batch data = noise(&softmax_operation, FORMAT_F32, WIDE);
    const double online = normalizer_allowed("", &data);
    const double two_pass = normalizer_allowed("two-pass", &data);
    assert_true(online > 2.2e-4 && online < 2.4e-4);
    assert_true(online / two_pass > 6.5 && online / two_pass < 7.1);
    scale(&data, "y", 1 + 1e-4);
    assert_passes("", &data);
    assert_fails("two-pass", &data);
    batch_free(&data);
}

static void metal_allows_three_ulps_and_two_more_for_each_unit(void **state) {
    (void)state;
    const contract claim = declared(&flash_update_operation, FORMAT_F32, "");
    batch data = blank_row(&claim, 2, 1);
    set_values(&data, "x", VALUES(0, -61));
    set_golden(&data);
    assert_true(get_value(&data, "y", 1) < 0x1.1p-88); /* low in its binade, or high below it */
    set_value(&data, "y", 1, get_value(&data, "y", 1) * (1 + 125 * 0x1p-23));
    assert_fails("", &data);
    assert_passes("exp=metal", &data);
    set_value(&data, "y", 1, get_value(&data, "y", 1) * (1 + 60 * 0x1p-23));
    assert_fails("exp=metal", &data);
    batch_free(&data);
}

/* Every step rounded to the format, but for a sum in f32. */
static void compute_mixed(batch *data) {
    const format_id format = data->kind.format;
    float sum = 0;
    for (size_t i = 0; i < data->columns; i++) {
        const double argument = get_value(data, "x", i) * dtype_round(format, M_LOG2E);
        set_value(data, "y", i, exp2(dtype_round(format, argument)));
        sum += (float)get_value(data, "y", i);
    }
    scale(data, "y", dtype_round(format, 1 / dtype_round(format, sum)));
}

static void sixteen_bit_steps_with_an_f32_sum_get_a_verdict_on_long_rows(void **state) {
    (void)state;
    batch data = noise(&softmax_operation, FORMAT_BF16, WIDE);
    compute_mixed(&data);
    assert_fails("accuracy=staged", &data);
    assert_passes("accuracy=mixed", &data);
    assert_int_equal(verdict_under("accuracy=native", &data), VERDICT_INCONCLUSIVE);
    scale(&data, "y", 1.25);
    assert_fails("accuracy=mixed", &data);
    batch_free(&data);
}

static void a_rescale_that_multiplies_nothing_may_be_zero_or_one(void **state) {
    (void)state;
    const contract claim = declared(&flash_update_operation, FORMAT_F32, "");
    batch data = blank_row(&claim, 2, 1);
    set_values(&data, "x", VALUES(-INFINITY, -INFINITY));
    set_value(&data, "max_in", 0, -INFINITY);
    set_value(&data, "sum_in", 0, 0);
    set_golden(&data);
    assert_passes("", &data);
    set_value(&data, "rescale", 0, 1);
    assert_passes("", &data);
    set_value(&data, "rescale", 0, NAN); /* which would spread to the accumulator */
    assert_fails("", &data);
    set_value(&data, "rescale", 0, INFINITY);
    assert_fails("", &data);
    batch_free(&data);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(impossible_rows_fail_where_the_bound_says_nothing),
        cmocka_unit_test(a_probability_just_above_one_fails_in_every_class),
        cmocka_unit_test(an_epsilon_fails_unless_it_is_declared),
        cmocka_unit_test(a_sum_of_equal_terms_is_exact),
        cmocka_unit_test(two_passes_tighten_the_normalizer_sevenfold),
        cmocka_unit_test(metal_allows_three_ulps_and_two_more_for_each_unit),
        cmocka_unit_test(sixteen_bit_steps_with_an_f32_sum_get_a_verdict_on_long_rows),
        cmocka_unit_test(a_rescale_that_multiplies_nothing_may_be_zero_or_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
