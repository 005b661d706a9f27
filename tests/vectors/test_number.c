/* The recipes' integer arithmetic, against floating point. */
#include "vectors/random.h"
#include "vectors/recipes/number.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static uint64_t nearest_finite(format_id format, double value) {
    const uint64_t bits = dtype_encode(format, value);
    return number_is_finite(format, bits) ? bits : bits - 1;
}

static void rounds_as_floating_point_does(void **state) {
    (void)state;
    random_stream random = {1};
    for (int i = 0; i < 300000; i++) {
        const format_id format = i % DTYPE_COUNT;
        /* Short significands make many ties. */
        const uint64_t limit = UINT64_C(1) << random_below(&random, 54);
        const uint64_t significand = random_below(&random, limit);
        const int exponent = (int)random_below(&random, 360) - 220;
        const double magnitude = ldexp((double)significand, exponent);
        assert_int_equal(number_round(format, i % 2, significand, exponent),
                         nearest_finite(format, i % 2 ? -magnitude : magnitude));
    }
}

static void converts_offsets_and_steps_every_16_bit_value(void **state) {
    (void)state;
    for (format_id from = FORMAT_BF16; from <= FORMAT_F16; from++) {
        for (uint32_t bits = 0; bits <= UINT16_MAX; bits++) {
            const double value = dtype_decode(from, bits);
            if (!isfinite(value)) {
                continue;
            }
            for (format_id to = 0; to < DTYPE_COUNT; to++) {
                assert_int_equal(number_convert(to, from, bits), nearest_finite(to, value));
            }
            const double moved =
                dtype_decode(FORMAT_F32, number_offset(FORMAT_F32, from, bits, -3 * FIXED_ONE));
            assert_true(fabs(moved - (value - 3)) <= dtype_ulp(FORMAT_F32, value - 3));
            const double next = dtype_decode(from, number_step(from, bits, 1));
            assert_true(bits == dtypes[from].infinity - 1
                            ? next == value
                            : next > value && next - value <= dtype_ulp(from, value));
        }
    }
}

static void takes_logarithms(void **state) {
    (void)state;
    for (uint64_t count = 1; count < UINT64_C(1) << 40; count += 1 + count / 7) {
        assert_true(fabs(ldexp((double)fixed_log(count), -32) - log((double)count)) < 1e-4);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rounds_as_floating_point_does),
        cmocka_unit_test(converts_offsets_and_steps_every_16_bit_value),
        cmocka_unit_test(takes_logarithms),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
