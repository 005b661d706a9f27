/* Enclosures are tight. The proof would be as content with an interval that held every number. */
#include "reference/terms.h"
#include "vectors/dtype.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

enum { LENGTH = 1000 };

/* The width is at most `units` in the last place of the lower end. */
static void assert_tight(const interval *x, long units) {
    mpfr_t width;
    mpfr_init2(width, 64);
    mpfr_sub(width, x->upper.value, x->lower.value, MPFR_RNDU);
    const mpfr_exp_t last_place = mpfr_get_exp(x->lower.value) - mpfr_get_prec(x->lower.value);
    assert_true(mpfr_number_p(width) && mpfr_sgn(width) >= 0);
    assert_true(mpfr_cmp_si_2exp(width, units, last_place) <= 0);
    mpfr_clear(width);
}

static void check_row(int32_t precision, log_base base, const uint64_t *x) {
    const terms row = {FORMAT_F32, x, WEIGHTS_ARE_COUNTS, NULL, LENGTH};
    const dyadic max = encoding_decode(FORMAT_F32, x[terms_top(row)]);
    interval sum;
    terms_init_sum(&sum, precision, base, row, max);
    assert_tight(&sum, 2L * LENGTH);
    for (size_t i = 0; i < LENGTH; i += 37) {
        interval entry;
        terms_init_power(&entry, precision, base, encoding_decode(FORMAT_F32, x[i]), max);
        assert_tight(&entry, 1);
        interval_divide(&entry, &sum);
        assert_tight(&entry, 4L * LENGTH + 4);
        interval_clear(&entry);
    }
    interval_logarithm(&sum, base);
    assert_tight(&sum, 4L * LENGTH + 2);
    interval_clear(&sum);
}

static void widths_are_a_few_last_places_a_term(void **state) {
    (void)state;
    uint64_t x[LENGTH];
    for (size_t i = 0; i < LENGTH; i++) {
        x[i] = dtype_encode(FORMAT_F32, 30 * sin((double)i));
    }
    for (int32_t precision = PRECISION_FIRST; precision <= 4 * PRECISION_FIRST; precision *= 2) {
        check_row(precision, BASE_E, x);
        check_row(precision, BASE_2, x);
    }
}

static void an_exact_sum_is_a_point_and_a_far_tail_makes_it_strict(void **state) {
    (void)state;
    const uint64_t x[] = {0x7f7f, 0xff80, 0x7f7f, 0xff7f}; /* highest, -inf, highest, lowest */
    const uint64_t counts[] = {UINT32_MAX, 7, 1, 1};
    for (size_t length = 3; length <= 4; length++) {
        const terms row = {FORMAT_BF16, x, WEIGHTS_ARE_COUNTS, counts, length};
        interval sum;
        terms_init_sum(&sum, PRECISION_FIRST, BASE_E, row, encoding_decode(FORMAT_BF16, x[0]));
        assert_int_equal(mpfr_cmp_si_2exp(sum.lower.value, 1, 32), 0);
        assert_int_equal(sum.lower.strict, length == 4);
        assert_tight(&sum, length == 4);
        interval_clear(&sum);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(widths_are_a_few_last_places_a_term),
        cmocka_unit_test(an_exact_sum_is_a_point_and_a_far_tail_makes_it_strict),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
