/* The proof shows that an answer is right if there is one. This shows that there is one. */
#include "reference/rounding.h"
#include "vectors/dtype.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

enum { UNSETTLED = -1 };

/* Rounds `value`, or with a `side` of 1 or -1 a number that is an unrepresentable hair from it. */
static int64_t rounded(format_id format, double value, int side) {
    int exponent = 0;
    const int64_t significand = (int64_t)ldexp(frexp(value, &exponent), 53);
    interval x;
    interval_init(&x, PRECISION_FIRST, (dyadic){significand, exponent - 53});
    if (side > 0) {
        x.lower.strict = true;
        mpfr_nextabove(x.upper.value);
    } else if (side < 0) {
        x.upper.strict = true;
        mpfr_nextbelow(x.lower.value);
    }
    answer y;
    const bool settled = rounding_settle(&y, format, &x);
    interval_clear(&x);
    if (!settled) {
        return UNSETTLED;
    }
    assert_true(y.is_real);
    assert_true(ldexp((y.negative ? -1 : 1) * (double)y.significand, y.exponent) == value);
    return (int64_t)y.bits;
}

/* The value of `bits`, and the midpoint between it and the next pattern, which may be infinity. */
static void check_pattern(format_id format, uint32_t bits) {
    const double value = dtype_value(format, bits);
    if (!isfinite(value)) {
        return;
    }
    const double midpoint = value + copysign(dtype_ulp(format, value) / 2, value);
    const int outwards = signbit(value) ? -1 : 1;
    assert_int_equal(rounded(format, value, 0), value == 0 ? 0 : bits);
    assert_int_equal(rounded(format, midpoint, 0), bits + bits % 2);
    assert_int_equal(rounded(format, midpoint, -outwards), bits);
    assert_int_equal(rounded(format, midpoint, outwards), bits + 1);
}

static void every_short_value_and_midpoint_rounds(void **state) {
    (void)state;
    for (uint32_t bits = 0; bits <= UINT16_MAX; bits++) {
        check_pattern(FORMAT_BF16, bits);
        check_pattern(FORMAT_F16, bits);
    }
    for (format_id format = DTYPE_COUNT; format < FORMAT_COUNT; format++) {
        for (uint32_t bits = 0; bits <= UINT8_MAX; bits++) {
            check_pattern(format, (uint32_t)dtype_widen(format, bits));
        }
    }
}

static void both_ends_of_every_f32_binade_round(void **state) {
    (void)state;
    for (uint32_t binade = 0; binade < 512; binade++) {
        for (uint32_t step = 0; step < 4; step++) {
            check_pattern(FORMAT_F32, (binade << 23) + step - 2);
        }
    }
}

static void far_outside_the_format(void **state) {
    (void)state;
    assert_int_equal(rounded(FORMAT_F16, 0x1p900, 0), 0x7c00);
    assert_int_equal(rounded(FORMAT_F32, -0x1p129, 1), 0xff800000);
    assert_int_equal(rounded(FORMAT_F32, 0x1p-900, 0), 0);
}

static void a_doubtful_interval_has_no_answer(void **state) {
    (void)state;
    answer y;
    interval x;
    interval_init(&x, PRECISION_FIRST, (dyadic){259, -8}); /* a bf16 midpoint that ties upwards */
    mpfr_nextbelow(x.lower.value);
    assert_false(rounding_settle(&y, FORMAT_BF16, &x));
    assert_true(rounding_settle(&y, FORMAT_F16, &x));
    mpfr_sub_d(x.lower.value, x.lower.value, 0x1p-55, MPFR_RNDD);
    assert_false(rounding_settle(&y, FORMAT_F16, &x));
    mpfr_set_nan(x.lower.value);
    assert_false(rounding_settle(&y, FORMAT_F16, &x));
    interval_clear(&x);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_short_value_and_midpoint_rounds),
        cmocka_unit_test(both_ends_of_every_f32_binade_round),
        cmocka_unit_test(far_outside_the_format),
        cmocka_unit_test(a_doubtful_interval_has_no_answer),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
