/* What the judge lets the operations on states, attention parts and indices do, and what not. */
#include "tests/harness/judge/support.h"

static void an_empty_state_has_two_spellings_and_a_sum_of_zero(void **state) {
    (void)state;
    const contract claim = declared(&merge_operation, FORMAT_F16, "");
    batch data = blank_row(&claim, 2, 1);
    set_values(&data, "max_in", VALUES(-INFINITY, -65504));
    set_value(&data, "max", 0, -INFINITY);
    assert_passes("accuracy=exact", &data);
    set_value(&data, "max", 0, -65504);
    assert_passes("accuracy=exact", &data);
    set_value(&data, "max", 0, 0);
    assert_fails("accuracy=native", &data);
    set_value(&data, "max", 0, -INFINITY);
    set_value(&data, "sum", 0, 0x1p-149);
    assert_fails("accuracy=native", &data);
    set_value(&data, "sum", 0, NAN);
    assert_fails("accuracy=native", &data);
    batch_free(&data);
}

static void a_maximum_is_exact_and_a_broken_state_shows_in_its_sum(void **state) {
    (void)state;
    const contract claim = declared(&normalizer_operation, FORMAT_F32, "");
    batch data = golden_row_of(&claim, VALUES(1, 2, 3));
    add_to_bits(&data, "max", 0, 1);
    assert_fails("", &data);
    set_value(&data, "x", 0, INFINITY);
    assert_fails("", &data);
    set_value(&data, "sum", 0, NAN);
    assert_passes("", &data);
    batch_free(&data);
}

static void an_overflowing_sum_fails_however_wide_the_bound(void **state) {
    (void)state;
    const contract claim = declared(&normalizer_operation, FORMAT_F16, "state=storage");
    batch data = blank_row(&claim, 60000, 1);
    set_value(&data, "sum", 0, 2048); /* where a serial f16 sum of ones stalls */
    assert_int_equal(verdict_under("accuracy=native lanes=1", &data), VERDICT_INCONCLUSIVE);
    set_value(&data, "sum", 0, INFINITY);
    assert_fails("accuracy=native lanes=1", &data);
    set_value(&data, "sum", 0, 0);
    assert_fails("accuracy=native lanes=1", &data);
    batch_free(&data);
}

static void flash_update_is_judged_on_every_output(void **state) {
    (void)state;
    const contract claim = declared(&flash_update_operation, FORMAT_F32, "tile-max");
    batch data = blank_row(&claim, 2, 1);
    set_values(&data, "x", VALUES(1, 2));
    set_value(&data, "max_in", 0, 1.5);
    set_value(&data, "sum_in", 0, 7);
    assert_int_equal(batch_output_width(&data), 6);
    FOR_OUTPUTS(tensor, &data) {
        set_golden(&data);
        add_to_bits(&data, claim.kind.op->tensors[tensor].name, 0, 100);
        const judgement found = judged(&claim, &data);
        assert_int_equal(found.failed_rows, 1);
        assert_int_equal(found.first_failure.tensor, tensor);
    }
    set_values(&data, "x", VALUES(-INFINITY, -INFINITY));
    set_golden(&data);
    assert_passes("", &data);
    add_to_bits(&data, "sum", 0, 1); /* an empty tile leaves the state as it was */
    assert_fails("", &data);
    batch_free(&data);
}

static void a_chain_has_more_room_than_a_call_but_not_any(void **state) {
    (void)state;
    const contract claim = declared(&normalizer_operation, FORMAT_F32, "");
    batch data = blank_row(&claim, 4096, 1);
    reason why;
    set_value(&data, "sum", 0, 4096.25);
    assert_fails("", &data);
    judgement found = {0};
    assert_true(judge_chain(&found, &claim, &data, 8, &why));
    assert_int_equal(found.failed_rows, 0);
    set_value(&data, "sum", 0, 4097);
    assert_true(judge_chain(&found, &claim, &data, 8, &why));
    assert_int_equal(found.failed_rows, 1);
    batch_free(&data);
}

static void attention_is_bounded_by_what_was_summed(void **state) {
    (void)state;
    const contract claim = declared(&merge_attention_operation, FORMAT_F32, "");
    batch data = blank_row(&claim, 2, 3);
    set_values(&data, "lse_in", VALUES(1, 1, -INFINITY));
    set_values(&data, "x", VALUES(1000, 0x1p-10, -1000, 0x1p-10, NAN, NAN));
    set_golden(&data);
    assert_passes("accuracy=exact", &data);
    assert_fails("lse-base=2", &data);
    set_value(&data, "y", 0, 1e-4); /* 0 is right, but 1000 was rounded on the way */
    assert_passes("", &data);
    assert_fails("accuracy=wide", &data);
    set_value(&data, "y", 1, 0x1p-10 + 1e-7); /* its neighbour's size is no excuse */
    assert_fails("", &data);
    batch_free(&data);
}

static void attention_returns_the_declared_marker(void **state) {
    (void)state;
    const contract claim = declared(&merge_attention_operation, FORMAT_BF16, "");
    batch data = blank_row(&claim, 1, 2);
    set_values(&data, "lse_in", VALUES(INFINITY, INFINITY));
    set_value(&data, "lse", 0, INFINITY);
    assert_passes("empty-lse=+inf", &data);
    assert_passes("empty-lse=either", &data);
    assert_fails("", &data);
    set_value(&data, "lse", 0, -INFINITY);
    assert_fails("empty-lse=+inf", &data);
    assert_passes("empty-lse=either", &data);
    batch_free(&data);
}

/* Bit i of `allowed`: index i passes. Indices outside the row never do. */
static void assert_allows(unsigned allowed, const char *text, const double *x, size_t count) {
    const contract claim = declared(&argmax_operation, FORMAT_F32, text);
    batch data = golden_row_of(&claim, x, count);
    for (int index = -1; index <= (int)count; index++) {
        set_bits(&data, "y", 0, (uint64_t)index);
        const bool passes = index >= 0 && (allowed >> index & 1U);
        assert_int_equal(verdict_under("", &data), passes ? VERDICT_PASS : VERDICT_FAIL);
    }
    batch_free(&data);
}

static void argmax_follows_each_rule(void **state) {
    (void)state;
    assert_allows(0x1, "", VALUES(-0.0, -1, 0, 0));
    assert_allows(0x8, "ties=last", VALUES(-0.0, -1, 0, -0.0));
    assert_allows(0xd, "ties=any", VALUES(-0.0, -1, 0, 0));
    assert_allows(0x2, "", VALUES(3, NAN, 5, NAN));
    assert_allows(0xa, "ties=any", VALUES(3, NAN, 5, NAN));
    assert_allows(0x4, "nan=skipped", VALUES(3, NAN, 5, NAN));
    assert_allows(0x2, "nan=skipped", VALUES(NAN, -INFINITY, NAN));
    assert_allows(0x2, "nan=skipped ties=last", VALUES(NAN, NAN));
    assert_allows(0x7, "nan=unspecified", VALUES(3, NAN, 5));
    assert_allows(0x2, "nan=unspecified", VALUES(3, 5));
    assert_allows(0x2, "", VALUES(0, 0x1p-149));
    assert_allows(0x1, "subnormals=flush", VALUES(0, 0x1p-149));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_empty_state_has_two_spellings_and_a_sum_of_zero),
        cmocka_unit_test(a_maximum_is_exact_and_a_broken_state_shows_in_its_sum),
        cmocka_unit_test(an_overflowing_sum_fails_however_wide_the_bound),
        cmocka_unit_test(flash_update_is_judged_on_every_output),
        cmocka_unit_test(a_chain_has_more_room_than_a_call_but_not_any),
        cmocka_unit_test(attention_is_bounded_by_what_was_summed),
        cmocka_unit_test(attention_returns_the_declared_marker),
        cmocka_unit_test(argmax_follows_each_rule),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
