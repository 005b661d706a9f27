#include "reference/merge_attention.h"
#include "vectors/golden.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

enum { PAIRS = 8192 };

static answer merged(format_id format, log_base base, const uint64_t *outputs, const uint64_t *lse,
                     size_t parts) {
    batch row = {.kind = {.op = &merge_attention_operation, .format = format},
                 .rows = 1,
                 .parts = parts,
                 .columns = 1};
    row.kind.convention[CONVENTION_LSE_BASE] = base == BASE_2 ? LSE_IN_BASE_2 : 0;
    assert_true(batch_allocate_inputs(&row));
    array_pack(batch_array(&row, 0), outputs);
    array_pack(batch_array(&row, 1), lse);
    golden_row found;
    assert_null(golden_find(&found, &row, 0));
    const answer y = *found.of[row.kind.op->first_output];
    golden_free(&found);
    batch_free(&row);
    return y;
}

/* Each pair averages to the midpoint above 1, and its two parts lie far apart in the row. */
static void thousands_of_groups_cancel_exactly(void **state) {
    (void)state;
    static uint64_t outputs[2 * PAIRS], lse[2 * PAIRS];
    for (size_t j = 0; j < PAIRS; j++) {
        const size_t twin = 2 * (size_t)PAIRS - 1 - j;
        lse[j] = lse[twin] = dtype_encode(FORMAT_F32, (double)(j * 77 % PAIRS) / 1024);
        outputs[j] = 0x3f81;
        outputs[twin] = 0x3f82;
    }
    assert_int_equal(merged(FORMAT_BF16, BASE_E, outputs, lse, 2 * (size_t)PAIRS).bits, 0x3f82);
}

/* 2 at weight 2^-0.5 against -1 at 2^0.5, and 2^-100 at 2^0 against -1 at 2^-100. */
static void parts_an_integer_apart_cancel_in_base_2(void **state) {
    (void)state;
    const double values[] = {-0.5, -100, -INFINITY, 0.5, 0}, x[] = {2, -1, NAN, -1, 0x1p-100};
    uint64_t lse[5], outputs[5];
    for (size_t j = 0; j < 5; j++) {
        lse[j] = dtype_encode(FORMAT_F32, values[j]);
        outputs[j] = dtype_encode(FORMAT_F32, x[j]);
    }
    const answer y = merged(FORMAT_F32, BASE_2, outputs, lse, 5);
    assert_true(y.is_real && y.significand == 0);
}

/* Two parts make a midpoint, and two far ones pull it opposite ways. With all of them in one
 * group, no precision tells which is stronger. */
static void reaching_the_cap_is_an_error(void **state) {
    (void)state;
    const uint64_t outputs[] = {0x3f80, 0x3f81, 0x4000, 0x0000};
    const uint64_t lse[] = {0, 0, 0xf0000000, 0xf1000000};
    const attention_column column = {.format = FORMAT_BF16,
                                     .outputs = outputs,
                                     .base = BASE_E,
                                     .parts = {FORMAT_F32, lse, WEIGHTS_ARE_COUNTS, NULL, 4},
                                     .groups = (const uint16_t[4]){0}};
    assert_false(
        reference_attention_output(&(answer){0}, FORMAT_BF16, column, MARKER_MINUS_INFINITY));
    assert_int_equal(merged(FORMAT_BF16, BASE_E, outputs, lse, 4).bits, 0x3f81);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(thousands_of_groups_cancel_exactly),
        cmocka_unit_test(parts_an_integer_apart_cancel_in_base_2),
        cmocka_unit_test(reaching_the_cap_is_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
