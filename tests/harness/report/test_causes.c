/* How the causes of a kernel's cases fold into findings. */
#include "harness/report/document.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

/* Each case is its kind of failure, its cause, and another that fits or "". */
typedef struct {
    const char *kind, *cause, *also_fits, *counted;
} folding;

static void check(const folding *rows, size_t count) {
    json_t *cases = json_array();
    for (size_t i = 0; i < count; i++) {
        json_t *entry = json_pack("{s{ss ss s[s]}}", "failure", "kind", rows[i].kind, "cause",
                                  rows[i].cause, "also_fits", rows[i].also_fits);
        assert_int_equal(json_array_append_new(cases, entry), 0);
    }
    assert_true(causes_fold(cases));
    for (size_t i = 0; i < count; i++) {
        const json_t *wrong = json_object_get(json_array_get(cases, i), "failure");
        assert_string_equal(cause_counted(wrong), rows[i].counted);
    }
    json_decref(cases);
}

#define CHECK(...)                                                                                 \
    check((const folding[]){__VA_ARGS__}, sizeof(folding[]){__VA_ARGS__} / sizeof(folding))

static void a_lenient_cause_needs_two_thirds_of_the_cases(void **state) {
    (void)state;
    CHECK({"value", "deep-sum", "", "unknown"}, {"value", "truncation", "", "truncation"},
          {"value", "unknown", "", "unknown"}, {"value", "unknown", "", "unknown"});
    CHECK({"value", "deep-sum", "", "unknown"}, {"value", "unknown", "", "unknown"});
    CHECK({"value", "deep-sum", "", "deep-sum"}, {"value", "deep-sum", "", "deep-sum"},
          {"value", "unknown", "", "unknown"});
}

static void a_lenient_cause_does_not_take_numbers_from_an_exact_one(void **state) {
    (void)state;
    CHECK({"value", "truncation", "prescaled", "truncation"},
          {"value", "truncation", "prescaled", "truncation"},
          {"value", "prescaled", "", "unknown"});
    CHECK({"special-value", "finite-start", "prescaled", "prescaled"},
          {"special-value", "finite-start", "prescaled", "prescaled"},
          {"special-value", "prescaled", "", "prescaled"});
}

/* So many cases of each cause, all of which a study has predicted. Returns what the first and the
 * last case are counted as, joined by a space. */
static json_t *fold_studied(const char *first, size_t count, const char *second, size_t others) {
    json_t *cases = json_array();
    for (size_t i = 0; i < count + others; i++) {
        const char *cause = i < count ? first : second;
        json_t *entry = json_pack("{s{ss ss s{ss ss}}}", "failure", "kind", "value", "cause", cause,
                                  "study", "cause", cause, "grounds", "predicted");
        assert_int_equal(json_array_append_new(cases, entry), 0);
    }
    assert_true(causes_fold(cases));
    json_t *counted = json_sprintf(
        "%s %s", cause_counted(json_object_get(json_array_get(cases, 0), "failure")),
        cause_counted(json_object_get(json_array_get(cases, count + others - 1), "failure")));
    json_decref(cases);
    return counted;
}

static void expect_text(json_t *got, const char *expected) {
    assert_string_equal(json_string_value(got), expected);
    json_decref(got);
}

static void an_inferred_cause_must_explain_every_case(void **state) {
    (void)state;
    expect_text(fold_studied("no-maximum", 8, "no-maximum", 2), "no-maximum no-maximum");
    expect_text(fold_studied("no-maximum", 80, "masked-group", 1), "unknown unknown");
    expect_text(fold_studied("no-maximum", 80, "unknown", 1), "unknown unknown");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_inferred_cause_must_explain_every_case),
        cmocka_unit_test(a_lenient_cause_needs_two_thirds_of_the_cases),
        cmocka_unit_test(a_lenient_cause_does_not_take_numbers_from_an_exact_one)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
