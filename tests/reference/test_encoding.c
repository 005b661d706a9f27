/* The formats, against the hardware's float and against conversions that share no code with them.
 */
#include "reference/encoding.h"
#include "vectors/dtype.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

static long double real(dyadic value) {
    return ldexpl((long double)value.significand, value.exponent);
}

static void check_pattern(format_id format, uint64_t bits) {
    const double expected = dtype_value(format, bits);
    const value_kind kind = isnan(expected)      ? KIND_NAN
                            : isfinite(expected) ? KIND_FINITE
                            : expected < 0       ? KIND_MINUS_INFINITY
                                                 : KIND_PLUS_INFINITY;
    assert_int_equal(encoding_classify(format, bits), kind);
    if (kind != KIND_FINITE) {
        return;
    }
    assert_true(real(encoding_decode(format, bits)) == expected);
    const int64_t key = encoding_key(format, bits);
    assert_int_equal(encoding_compose(format, signbit(expected), key < 0 ? -key : key), bits);
    assert_true(real(encoding_midpoint(format, key - 1)) < expected);
    assert_true(real(encoding_midpoint(format, key)) > expected);
}

static void every_16_bit_pattern_decodes(void **state) {
    (void)state;
    for (uint64_t bits = 0; bits <= UINT16_MAX; bits++) {
        check_pattern(FORMAT_BF16, bits);
        check_pattern(FORMAT_F16, bits);
    }
}

static void every_8_bit_pattern_decodes(void **state) {
    (void)state;
    for (format_id format = DTYPE_COUNT; format < FORMAT_COUNT; format++) {
        for (uint64_t bits = 0; bits <= UINT8_MAX; bits++) {
            check_pattern(format, dtype_widen(format, bits));
        }
    }
}

static void both_ends_of_every_binade_decode(void **state) {
    (void)state;
    for (uint64_t high = 0; high <= UINT16_MAX; high++) {
        check_pattern(FORMAT_F32, high << 16);
        check_pattern(FORMAT_F32, high << 16 | UINT16_MAX);
        check_pattern(FORMAT_F64, high << 48);
        check_pattern(FORMAT_F64, high << 48 | UINT64_MAX >> 16);
    }
}

static void known_values(void **state) {
    (void)state;
    assert_true(real(encoding_decode(FORMAT_F16, 0x7bff)) == 65504);
    assert_true(real(encoding_decode(FORMAT_F16, 0x0001)) == 0x1p-24);
    assert_true(real(encoding_decode(FORMAT_BF16, 0xbfc0)) == -1.5);
    assert_true(real(encoding_decode(FORMAT_F32, 0x00000001)) == 0x1p-149);
    assert_true(real(encoding_midpoint(FORMAT_F16, 0x7bff)) == 65520);
    assert_int_equal(encoding_of_kind(FORMAT_BF16, KIND_NAN), 0x7fc0);
    assert_int_equal(encoding_of_kind(FORMAT_F16, KIND_MINUS_INFINITY), 0xfc00);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_16_bit_pattern_decodes),
        cmocka_unit_test(every_8_bit_pattern_decodes),
        cmocka_unit_test(both_ends_of_every_binade_decode),
        cmocka_unit_test(known_values),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
