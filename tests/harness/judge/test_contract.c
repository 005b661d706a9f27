#include "tests/harness/judge/support.h"

#include "harness/judge/problem.h"

#include <string.h>

static void declarations_are_written_as_they_are_read(void **state) {
    (void)state;
    static const char *const texts[] = {
        "", "accuracy=staged lanes=1 prescaled subnormals=flush state=storage",
        "columns=0-4096,50257,65536- column-multiple=8 edges=32,1024 rows=1-4 alignment=16",
        "columns=64,128-128 strided in-place nondeterministic",
        "padded layout=nz repeated-state tile-max"};
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++) {
        const contract claim = declared(&flash_update_operation, FORMAT_F16, texts[i]);
        char written[CONTRACT_TEXT_SIZE];
        contract_format(written, &claim);
        assert_string_equal(written, texts[i]);
    }
}

static void blanks_dashes_and_repeats_are_taken(void **state) {
    (void)state;
    const contract claim = declared(&softmax_operation, FORMAT_F32,
                                    " \t--lanes=3\r\n strided  lanes=64 strided=no ties=last ");
    char written[CONTRACT_TEXT_SIZE];
    contract_format(written, &claim);
    assert_string_equal(written, "lanes=64");
    assert_int_equal(claim.kind.convention[CONVENTION_TIES], TIES_TO_FIRST);
}

static void a_bad_declaration_is_named_and_changes_nothing(void **state) {
    (void)state;
    static const char *const bad[][2] = {{"acuracy=wide", "acuracy"},
                                         {"accuracy=best", "best"},
                                         {"accuracy", "needs a value"},
                                         {"lanes=0", "'0'"},
                                         {"lanes=-1", "'-1'"},
                                         {"lanes=99999999999999999999", "lanes"},
                                         {"columns=8-4", "8-4"},
                                         {"columns=50,257", "thousands"},
                                         {"columns=1-32,000", "thousands"},
                                         {"columns=", "columns"},
                                         {"rows=0", "rows"},
                                         {"alignment=24", "power of two"},
                                         {"strided=maybe", "yes|no"},
                                         {"ties=middle", "first|last|any"},
                                         {"profile=nobody", "nobody"},
                                         {"=1", "''"}};
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++) {
        contract claim = contract_default(&softmax_operation, FORMAT_F32);
        reason why;
        char written[CONTRACT_TEXT_SIZE];
        assert_false(contract_parse(&claim, bad[i][0], &why));
        assert_non_null(strstr(why.text, bad[i][1]));
        contract_format(written, &claim);
        assert_string_equal(written, "");
    }
}

static const char *excluded(const contract *claim, const case_spec *spec) {
    const problem posed = problem_of_case(claim, spec, 0);
    return problem_excluded(&posed);
}

static void cases_outside_a_claim_are_told_apart(void **state) {
    (void)state;
    const contract claim =
        declared(&softmax_operation, FORMAT_F32, "columns=8-64 column-multiple=8 rows=1-4 strided");
    const case_spec inside = {.rows = 100, .columns = 16, .parts = 1, .placement = PLACED_STRIDED};
    assert_null(excluded(&claim, &inside));
    case_spec spec = inside;
    spec.columns = 17;
    assert_string_equal(excluded(&claim, &spec), "width");
    spec = inside;
    spec.launch_rows = 65537;
    assert_string_equal(excluded(&claim, &spec), "rows");
    spec = inside;
    spec.placement |= PLACED_IN_PLACE;
    assert_string_equal(excluded(&claim, &spec), "in place");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(declarations_are_written_as_they_are_read),
        cmocka_unit_test(blanks_dashes_and_repeats_are_taken),
        cmocka_unit_test(a_bad_declaration_is_named_and_changes_nothing),
        cmocka_unit_test(cases_outside_a_claim_are_told_apart),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
