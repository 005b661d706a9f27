#include "vectors/dtype.h"
#include "vectors/operations/merge_attention_golden.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

enum { PAIRS = 8192 };

/* Each pair averages to the midpoint above 1, and its two parts lie far apart in the row. */
static void thousands_of_groups_cancel_exactly(void **state) {
    (void)state;
    static uint32_t outputs[2 * PAIRS], lse[2 * PAIRS];
    for (size_t j = 0; j < PAIRS; j++) {
        const size_t twin = 2 * (size_t)PAIRS - 1 - j;
        lse[j] = lse[twin] = dtype_encode(FORMAT_F32, (double)(j * 77 % PAIRS) / 1024);
        outputs[j] = 0x3f81;
        outputs[twin] = 0x3f82;
    }
    answer y, merged;
    const attention_rules rules = {BASE_E, MARKER_MINUS_INFINITY};
    const attention_row row = {rules, FORMAT_BF16, outputs, lse, 2 * (size_t)PAIRS, 1};
    assert_null(merge_attention_golden(&y, &merged, row));
    assert_int_equal(y.bits, 0x3f82);
}

/* 2 at weight 2^-0.5 against -1 at 2^0.5, and 2^-100 at 2^0 against -1 at 2^-100. */
static void parts_an_integer_apart_cancel_in_base_2(void **state) {
    (void)state;
    const double values[] = {-0.5, -100, -INFINITY, 0.5, 0}, x[] = {2, -1, NAN, -1, 0x1p-100};
    uint32_t lse[5], outputs[5];
    for (size_t j = 0; j < 5; j++) {
        lse[j] = dtype_encode(FORMAT_F32, values[j]);
        outputs[j] = dtype_encode(FORMAT_F32, x[j]);
    }
    answer y, merged;
    const attention_row row = {{BASE_2, MARKER_MINUS_INFINITY}, FORMAT_F32, outputs, lse, 5, 1};
    assert_null(merge_attention_golden(&y, &merged, row));
    assert_true(y.is_real && y.significand == 0);
}

/* Two parts make a midpoint, and two far ones pull it opposite ways. With all of them in one
 * group, no precision tells which is stronger. */
static void reaching_the_cap_is_an_error(void **state) {
    (void)state;
    const uint32_t outputs[] = {0x3f80, 0x3f81, 0x4000, 0x0000};
    const uint32_t lse[] = {0, 0, 0xf0000000, 0xf1000000};
    const attention_rules rules = {BASE_E, MARKER_MINUS_INFINITY};
    const uint16_t groups[4] = {0};
    answer y, merged;
    assert_false(reference_attention_output(&y, FORMAT_BF16, outputs, lse, groups, 4, rules));
    const attention_row row = {rules, FORMAT_BF16, outputs, lse, 4, 1};
    assert_null(merge_attention_golden(&y, &merged, row));
    assert_int_equal(y.bits, 0x3f81);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(thousands_of_groups_cancel_exactly),
        cmocka_unit_test(parts_an_integer_apart_cancel_in_base_2),
        cmocka_unit_test(reaching_the_cap_is_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
