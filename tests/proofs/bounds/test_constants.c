/* The judge's constants are no smaller than the proved ones, and not much larger. */
#include "harness/base/text.h"
#include "harness/judge/rules.h"

#include <jansson.h>
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

/* The judge's `granted` is the logarithm of a factor, and `proved` a relative error either way. */
static void assert_covers(double granted, double proved, double most_spare) {
    assert_true(proved > 0);
    assert_true(granted >= -log1p(-proved));
    assert_true(granted <= proved * most_spare);
}

static void check_arithmetic(json_t *entry) {
    const char *accuracy;
    const char *dtype_name;
    int precision;
    int least;
    double argument, per_distance, term, step, shape;
    assert_int_equal(json_unpack(entry, "{s:s, s:s, s:i, s:i, s:{s:F, s:F, s:F, s:F, s:F !}}",
                                 "accuracy", &accuracy, "dtype", &dtype_name, "precision",
                                 &precision, "least", &least, "proved", "argument", &argument,
                                 "per_distance", &per_distance, "term", &term, "step", &step,
                                 "shape", &shape),
                     0);
    format_id format;
    assert_true(dtype_find(&format, dtype_name));
    const contract claim = contract_default(&softmax_operation, format);
    const arithmetic steps = arithmetic_of(text_find(accuracy_names, accuracy), &claim, 0);
    const double u = ldexp(1, -precision);
    /* The errors of an argument are logarithms already. */
    assert_true(steps.per_distance >= fmax(argument, per_distance) * u);
    assert_true(steps.exponential >= term * u);
    assert_covers(steps.step, step * u, 1.1);
    const row_facts facts = {.length = 2, .live = 2, .weight = 2, .sum = 2};
    const bound limit = softmax_judging.bound(softmax_operation.main, &steps, &facts);
    assert_covers(limit.relative, shape * u, 1.1);
    assert_true(limit.relative_per_distance == steps.per_distance);
    assert_true(precision == 53 || steps.rounding_underflow >= ldexp(0.5, least));
    /* Depth adds steps, which is the growth that WP proves. */
    const double deeper = arithmetic_sum(&steps, &facts, 11).relative;
    assert_true(deeper - arithmetic_sum(&steps, &facts, 1).relative >= 10 * step * u);
}

static void constants_cover_the_proofs(void **state) {
    (void)state;
    json_t *claims = json_load_file(SOURCE_DIR "/proofs/bounds/claims.json", 0, NULL);
    json_t *arithmetics = json_object_get(claims, "arithmetics");
    assert_int_equal(json_array_size(arithmetics), 4);
    for (size_t i = 0; i < json_array_size(arithmetics); i++) {
        check_arithmetic(json_array_get(arithmetics, i));
    }
    json_decref(claims);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(constants_cover_the_proofs)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
