/* Holds the real MPFR to each clause of proofs/trusted/mpfr.h. Exact results come from GMP's
 * rationals, and exponentials from a Taylor series in GMP's own floats. */
#include <gmp.h>
#include <math.h>
#include <mpfr.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

enum { TRIALS = 300, SERIES_BITS = 1400, SERIES_TERMS = 400, SERIES_NOISE = 1200 };

typedef int unary(mpfr_ptr, mpfr_srcptr, mpfr_rnd_t);
typedef int binary(mpfr_ptr, mpfr_srcptr, mpfr_srcptr, mpfr_rnd_t);

static const mpfr_rnd_t modes[] = {MPFR_RNDD, MPFR_RNDU};
static gmp_randstate_t generator;
static mpfr_t a, b, r;
static mpq_t exact, other;
static mpf_t log_2;

static long draw(long low, long high) {
    return low + (long)gmp_urandomm_ui(generator, (unsigned long)(high - low + 1));
}

/* Long runs of equal bits, or a small integer so that some results are exact. */
static void draw_number(mpfr_t x, long least_exponent, long most_exponent) {
    mpz_t bits;
    mpz_init(bits);
    mpz_rrandomb(bits, generator, mpfr_get_prec(x));
    mpfr_set_z_2exp(x, bits, draw(least_exponent, most_exponent) - mpfr_get_prec(x), MPFR_RNDN);
    mpfr_setsign(x, x, draw(0, 1), MPFR_RNDN);
    if (draw(0, 3) == 0) {
        mpfr_set_si(x, draw(-4, 4), MPFR_RNDN);
    }
    mpz_clear(bits);
}

static void draw_precision(void) {
    const long precision = 120L << draw(0, 2);
    mpfr_set_prec(a, precision);
    mpfr_set_prec(b, precision);
    mpfr_set_prec(r, precision);
}

/* `order` is the sign of the result less the exact value. */
static void assert_rounded(int order, int error, mpfr_rnd_t mode) {
    assert_true(mode == MPFR_RNDD ? order <= 0 : order >= 0);
    assert_int_equal(error == 0, order == 0);
}

static int compare_exactly(const mpfr_t x, const mpq_t value) {
    mpq_t rational;
    mpq_init(rational);
    mpfr_get_q(rational, x);
    const int order = mpq_cmp(rational, value);
    mpq_clear(rational);
    return order;
}

static void check_arithmetic(binary *operation, void (*rational)(mpq_ptr, mpq_srcptr, mpq_srcptr)) {
    for (int trial = 0; trial < TRIALS; trial++) {
        draw_precision();
        draw_number(a, -300, 300);
        draw_number(b, -300, 300);
        if (operation == mpfr_div && mpfr_sgn(b) <= 0) {
            continue;
        }
        mpfr_get_q(exact, a);
        mpfr_get_q(other, b);
        rational(exact, exact, other);
        const mpfr_rnd_t mode = modes[trial % 2];
        const int error = operation(a, a, b, mode);
        assert_rounded(compare_exactly(a, exact), error, mode);
    }
}

static void arithmetic_rounds_as_told(void **state) {
    (void)state;
    check_arithmetic(mpfr_add, mpq_add);
    check_arithmetic(mpfr_sub, mpq_sub);
    check_arithmetic(mpfr_mul, mpq_mul);
    check_arithmetic(mpfr_div, mpq_div);
}

static void setting_and_comparing_are_exact(void **state) {
    (void)state;
    for (int trial = 0; trial < TRIALS; trial++) {
        const long n = draw(-0x3fffffffffffffff, 0x3fffffffffffffff) * 2 + draw(0, 1);
        const long e = draw(-1000, 1000);
        mpq_set_si(exact, n, 1);
        (e < 0 ? mpq_div_2exp : mpq_mul_2exp)(exact, exact, e < 0 ? -e : e);
        mpfr_set_prec(a, draw(56, 72));
        mpfr_set_prec(b, mpfr_get_prec(a));
        const int error = mpfr_set_si_2exp(a, n, e, modes[trial % 2]);
        const int order = compare_exactly(a, exact);
        assert_rounded(order, error, modes[trial % 2]);
        assert_true(mpfr_number_p(a) && (error == 0 || mpfr_get_prec(a) < 64));
        assert_int_equal(mpfr_cmp_si_2exp(a, n, e) > 0, order > 0);
        assert_int_equal(mpfr_cmp_si_2exp(a, n, e) < 0, order < 0);
        assert_true(mpfr_cmp_si_2exp(a, n < 0 ? -1 : 1, INT32_MAX) * mpfr_sgn(a) < 0);
        assert_true(mpfr_cmp_si_2exp(a, n < 0 ? -1 : 1, INT32_MIN) * mpfr_sgn(a) > 0);
        mpfr_set(b, a, MPFR_RNDU);
        mpfr_get_q(exact, a);
        assert_true(compare_exactly(b, exact) == 0 && mpfr_equal_p(a, b));
        mpfr_nextabove(b);
        assert_false(mpfr_equal_p(a, b));
    }
}

/* The sign of y - base^x, for an x of a few units at most. */
static int compare_with_power(const mpfr_t y, const mpfr_t x, bool base_2) {
    mpf_t exponent, term, difference;
    mpf_inits(exponent, term, difference, NULL);
    mpfr_get_f(exponent, x, MPFR_RNDN);
    if (base_2) {
        mpf_mul(exponent, exponent, log_2);
    }
    mpfr_get_f(difference, y, MPFR_RNDN);
    mpf_set_ui(term, 1);
    for (unsigned long k = 1; k <= SERIES_TERMS; k++) {
        mpf_sub(difference, difference, term);
        mpf_mul(term, term, exponent);
        mpf_div_ui(term, term, k);
    }
    mpf_mul_2exp(difference, difference, SERIES_NOISE);
    mpf_trunc(difference, difference);
    const int order = mpf_sgn(difference);
    mpf_clears(exponent, term, difference, NULL);
    return order;
}

static void check_power_and_logarithm(unary *power, unary *logarithm, bool base_2) {
    for (int trial = 0; trial < TRIALS; trial++) {
        const mpfr_rnd_t mode = modes[trial % 2];
        draw_precision();
        draw_number(a, trial % 3 ? -3 : -150, 3);
        int error = power(r, a, mode);
        assert_rounded(compare_with_power(r, a, base_2), error, mode);
        mpfr_nextabove(r);
        assert_true(compare_with_power(r, a, base_2) > 0);

        draw_number(a, -8, 8);
        error = logarithm(r, a, mode);
        assert_int_equal(mpfr_number_p(r) != 0, mpfr_sgn(a) > 0);
        if (mpfr_number_p(r)) {
            assert_rounded(-compare_with_power(a, r, base_2), error, mode);
        }
    }
}

static void powers_and_logarithms_round_as_told(void **state) {
    (void)state;
    check_power_and_logarithm(mpfr_exp, mpfr_log, false);
    check_power_and_logarithm(mpfr_exp2, mpfr_log2, true);
}

static void underflow_and_overflow_round_as_told(void **state) {
    (void)state;
    draw_precision();
    unary *const powers[] = {mpfr_exp, mpfr_exp2};
    for (int i = 0; i < 2; i++) {
        mpfr_set_si_2exp(a, 1, 129, MPFR_RNDN);
        assert_true(powers[i](r, a, MPFR_RNDD) != 0);
        mpfr_nextabove(r);
        assert_false(mpfr_number_p(r));
        powers[i](r, a, MPFR_RNDU);
        assert_false(mpfr_number_p(r));
        mpfr_neg(a, a, MPFR_RNDN);
        assert_true(powers[i](r, a, MPFR_RNDD) != 0 && mpfr_zero_p(r));
        assert_true(powers[i](b, a, MPFR_RNDU) != 0 && mpfr_sgn(b) > 0);
        mpfr_nextabove(r);
        assert_true(mpfr_equal_p(r, b));
    }
    assert_true(mpfr_mul(r, b, b, MPFR_RNDD) != 0 && mpfr_zero_p(r));
    assert_true(mpfr_mul(r, b, b, MPFR_RNDU) != 0 && mpfr_sgn(r) > 0);
    mpfr_set_si(a, 3, MPFR_RNDN);
    assert_true(mpfr_div(r, b, a, MPFR_RNDD) != 0 && mpfr_zero_p(r));
    assert_true(mpfr_div(r, b, a, MPFR_RNDU) != 0 && mpfr_sgn(r) > 0);
    assert_true(mpfr_set_si_2exp(r, -1, INT32_MIN, MPFR_RNDD) != 0 && mpfr_sgn(r) < 0);
}

static void a_finite_result_had_finite_operands(void **state) {
    (void)state;
    const double operands[] = {NAN, INFINITY, -INFINITY, 0, 1};
    binary *const binaries[] = {mpfr_add, mpfr_sub, mpfr_mul};
    unary *const unaries[] = {mpfr_set, mpfr_log, mpfr_log2};
    for (int i = 0; i < 3 * 5 * 3 * 2; i++) {
        const mpfr_rnd_t mode = modes[i / 45];
        mpfr_set_d(a, operands[i % 3], MPFR_RNDN);
        mpfr_set_d(b, operands[i / 3 % 5], MPFR_RNDN);
        binaries[i / 15 % 3](r, a, b, mode);
        assert_false(mpfr_number_p(r));
        binaries[i / 15 % 3](r, b, a, mode);
        assert_false(mpfr_number_p(r));
        unaries[i / 15 % 3](r, a, mode);
        assert_false(mpfr_number_p(r));
        assert_false(mpfr_number_p(b) && mpfr_equal_p(b, a));
    }
    mpfr_set_nan(b);
    assert_false(mpfr_number_p(b));
}

static void guesses_change_nothing(void **state) {
    (void)state;
    mpfr_t fresh;
    mpfr_init2(fresh, 64);
    assert_int_equal(mpfr_get_prec(fresh), 64);
    mpfr_set_si(a, -11, MPFR_RNDN);
    mpfr_div_2si(fresh, a, 2, MPFR_RNDZ);
    assert_int_equal(mpfr_get_si(fresh, MPFR_RNDZ), -2);
    assert_int_equal(mpfr_get_exp(a), 4);
    assert_true(mpfr_cmp_si(a, -11) == 0 && mpfr_cmp_si_2exp(fresh, -11, -2) == 0);
    mpfr_clear(fresh);
}

int main(void) {
    gmp_randinit_default(generator);
    mpf_set_default_prec(SERIES_BITS);
    mpfr_inits2(120, a, b, r, NULL);
    mpq_inits(exact, other, NULL);
    mpf_init(log_2);
    /* The sum of 1 / (k 2^k), by Horner's rule. */
    mpf_t reciprocal;
    mpf_init(reciprocal);
    for (unsigned long k = SERIES_BITS; k > 0; k--) {
        mpf_set_ui(reciprocal, k);
        mpf_ui_div(reciprocal, 1, reciprocal);
        mpf_add(log_2, log_2, reciprocal);
        mpf_div_2exp(log_2, log_2, 1);
    }
    mpf_clear(reciprocal);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(arithmetic_rounds_as_told),
        cmocka_unit_test(setting_and_comparing_are_exact),
        cmocka_unit_test(powers_and_logarithms_round_as_told),
        cmocka_unit_test(underflow_and_overflow_round_as_told),
        cmocka_unit_test(a_finite_result_had_finite_operands),
        cmocka_unit_test(guesses_change_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
