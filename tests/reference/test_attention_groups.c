#include "reference/merge_attention.h"
#include "vectors/dtype.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

enum { PARTS = 8 };

static void check_groups(log_base base, const double *values, const uint16_t *expected) {
    uint32_t lse[PARTS];
    uint16_t groups[PARTS];
    for (size_t j = 0; j < PARTS; j++) {
        lse[j] = dtype_encode(FORMAT_F32, values[j]);
    }
    reference_attention_groups(groups, lse, PARTS, base);
    assert_memory_equal(groups, expected, sizeof groups);
}

static void parts_that_can_cancel_share_a_group(void **state) {
    (void)state;
    const double lse[PARTS] = {-0.5, 0.0, 0.5, -0.0, -300, -600, -1000, 0x1p-100};
    check_groups(BASE_E, lse, (uint16_t[]){3, 2, 0, 2, 4, 5, 6, 1});
    check_groups(BASE_2, lse, (uint16_t[]){0, 2, 0, 2, 2, 2, 3, 1});
}

/* Two parts make a midpoint, and two far ones pull it opposite ways. With all of them in one
 * group, no precision tells which is stronger. */
static void reaching_the_cap_is_an_error(void **state) {
    (void)state;
    const uint32_t outputs[] = {0x3f80, 0x3f81, 0x4000, 0x0000};
    const uint32_t lse[] = {0, 0, 0xf0000000, 0xf1000000};
    const attention_rules rules = {BASE_E, MARKER_MINUS_INFINITY};
    uint16_t groups[4] = {0};
    answer y;
    assert_false(reference_attention_output(&y, FORMAT_BF16, outputs, lse, groups, 4, rules));
    reference_attention_groups(groups, lse, 4, BASE_E);
    assert_true(reference_attention_output(&y, FORMAT_BF16, outputs, lse, groups, 4, rules));
    assert_int_equal(y.bits, 0x3f81);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(parts_that_can_cancel_share_a_group),
        cmocka_unit_test(reaching_the_cap_is_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
