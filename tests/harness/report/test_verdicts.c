/* The rules by which cases give a kernel's verdict, and kernels a run's. */
#include "harness/base/fields.h"
#include "harness/report/report.h"

#include <math.h>
#include <setjmp.h>
#include <stdlib.h>

#include <cmocka.h>

enum { MOST_KERNELS = 3, MOST_CASES = 8 };

typedef struct {
    run_result run;
    kernel_result kernels[MOST_KERNELS];
    case_result cases[MOST_KERNELS][MOST_CASES];
    diagnosis failure;
    json_t *report;
} scene;

static int scene_create(void **state) {
    *state = calloc(1, sizeof(scene));
    return *state == NULL;
}

static int scene_destroy(void **state) {
    json_decref(((scene *)*state)->report);
    free(*state);
    return 0;
}

/* One letter a case, of 10, 20, ... columns: pass, fail, inconclusive, skipped, excluded. Kernels
 * are parted by slashes. The cases are stored widest first, as a report must not rely on order. */
static void scene_set(scene *made, const char *plan) {
    static char *const names[MOST_KERNELS] = {"first", "second", "third"};
    made->run =
        (run_result){.backend = "test", .shard = 1, .shard_count = 1, .kernels = made->kernels};
    made->failure = (diagnosis){.failure = {.kind = FAILURE_CRASH}, .cause = "crash"};
    for (size_t k = 0; plan; k++, plan = strchr(plan, '/') ? strchr(plan, '/') + 1 : NULL) {
        size_t count = strcspn(plan, "/");
        made->kernels[made->run.kernel_count++] =
            (kernel_result){.name = names[k],
                            .claim = contract_default(&softmax_operation, FORMAT_BF16),
                            .cases = made->cases[k],
                            .case_count = count};
        for (size_t i = 0; i < count; i++) {
            case_result *result = &made->cases[k][count - 1 - i];
            *result = (case_result){
                .id = {(char)('a' + i)},
                .rows = 1,
                .columns = 10 * (i + 1),
                .verdict = plan[i] == 'x' ? VERDICT_SKIPPED
                                          : (verdict_id)strcspn("pfis", (char[]){plan[i], 0}),
                .strictest = plan[i] == 'f' ? ACCURACY_COUNT : ACCURACY_PRECISE,
                .excluded = plan[i] == 'x' ? "width" : NULL,
                .skip_reason = plan[i] == 's' ? "device too small" : NULL,
                .diagnosis = plan[i] == 'f' ? &made->failure : NULL};
        }
    }
}

/* Returns the first kernel. */
static const json_t *scene_build(scene *made, const char *waivers) {
    reason why;
    json_t *list = waivers ? json_loads(waivers, 0, NULL) : NULL;
    json_decref(made->report);
    made->report = report_build(&made->run, list, &why);
    json_decref(list);
    assert_non_null(made->report);
    return json_array_get(json_object_get(made->report, "kernels"), 0);
}

static void verdicts_follow_the_rules(void **state) {
    static const struct {
        const char *plan, *kernel, *run;
        int up_to, status, shard_status;
    } rules[] = {
        {"pp", "pass", "pass", 0, 0, 0},
        {"ppx", "pass", "pass", 0, 0, 0},
        {"pf", "fail", "fail", 0, 1, 1},
        {"sif", "fail", "fail", 0, 1, 1},
        {"ps", "skipped", "skipped", 0, 3, 3},
        {"ps/p", "skipped", "skipped", 0, 3, 3},
        {"ps/f", "skipped", "fail", 0, 1, 1},
        {"ppipi", "pass", "pass", 20, 0, 0},
        {"pxi", "pass", "pass", 10, 0, 0},
        {"ii", "inconclusive", "inconclusive", 0, 3, 3},
        {"ip", "inconclusive", "inconclusive", 0, 3, 3},
        {"ii/p", "inconclusive", "inconclusive", 0, 3, 0},
        {"xx", "skipped", "skipped", 0, 3, 3},
        {"xx/p", "skipped", "skipped", 0, 3, 0},
        {"/p", "skipped", "skipped", 0, 3, 0},
        {NULL, "", "skipped", 0, 3, 3},
    };
    scene *made = *state;
    for (size_t i = 0; i < sizeof rules / sizeof rules[0]; i++) {
        print_message("%s\n", rules[i].plan ? rules[i].plan : "no kernels");
        scene_set(made, rules[i].plan);
        const json_t *kernel = scene_build(made, NULL);
        assert_string_equal(field_text(kernel, "verdict"), rules[i].kernel);
        assert_int_equal(field_count(kernel, "passes_up_to"), rules[i].up_to);
        assert_string_equal(field_text(made->report, "verdict"), rules[i].run);
        assert_int_equal(report_status(made->report), rules[i].status);
        made->run.shard_count = 2;
        scene_build(made, NULL);
        assert_int_equal(report_status(made->report), rules[i].shard_status);
    }
}

static void a_width_with_an_inconclusive_case_is_not_passed(void **state) {
    scene *made = *state;
    scene_set(made, "ppi");
    made->cases[0][0].columns = 20;
    assert_int_equal(field_count(scene_build(made, NULL), "passes_up_to"), 10);
}

static void a_pass_is_limited_by_what_made_rows_inconclusive(void **state) {
    scene *made = *state;
    scene_set(made, "ipp");
    made->cases[0][2].unjudged.maximum = 1.29e6;
    const json_t *kernel = scene_build(made, NULL);
    assert_int_equal(report_status(made->report), 0);
    assert_true(json_is_null(json_object_get(kernel, "passes_up_to")));
    assert_non_null(strstr(field_text(kernel, "scope"), "passes for |max| below 1.2e+06"));

    made->cases[0][2].unjudged.length = 25;
    assert_non_null(
        strstr(field_text(scene_build(made, NULL), "scope"), "up to 20 columns for |max|"));

    scene_set(made, "ip");
    made->cases[0][1].unjudged.maximum = 1e9;
    made->cases[0][0].rows = 0;
    assert_string_equal(field_text(scene_build(made, NULL), "verdict"), "inconclusive");
}

static void merge_attention_is_limited_in_parts(void **state) {
    scene *made = *state;
    scene_set(made, "ippp");
    made->kernels[0].claim = contract_default(&merge_attention_operation, FORMAT_BF16);
    const uint64_t parts[] = {2, 100, 8, 64};
    for (size_t i = 0; i < 4; i++) {
        made->cases[0][i].parts = parts[i];
    }
    made->cases[0][3].unjudged.length = 64;
    const json_t *kernel = scene_build(made, NULL);
    assert_int_equal(field_count(kernel, "passes_up_to_parts"), 8);
    assert_true(json_is_null(json_object_get(kernel, "passes_up_to")));
    assert_non_null(strstr(field_text(kernel, "scope"), "passes up to 8 parts"));
}

static void an_interrupted_run_never_passes(void **state) {
    scene *made = *state;
    scene_set(made, "pp");
    made->run.interrupted = true;
    scene_build(made, NULL);
    assert_false(field_flag(made->report, "complete"));
    assert_int_equal(report_status(made->report), 3);
}

static void a_class_is_stated_only_where_it_means_something(void **state) {
    scene *made = *state;
    scene_set(made, "pf");
    made->cases[0][1].figures.elements = 1;
    assert_true(json_is_null(json_object_get(scene_build(made, NULL), "strictest")));
    made->cases[0][0].strictest = ACCURACY_STAGED;
    made->cases[0][1].figures.elements = 0;
    assert_true(json_is_null(json_object_get(scene_build(made, NULL), "strictest")));
    made->cases[0][0].figures.elements = 1;
    assert_string_equal(field_text(scene_build(made, NULL), "strictest"), "staged");
    made->kernels[0].claim = contract_default(&argmax_operation, FORMAT_BF16);
    assert_true(json_is_null(json_object_get(scene_build(made, NULL), "strictest")));
}

static void figures_are_weighted_by_elements(void **state) {
    scene *made = *state;
    scene_set(made, "pp");
    made->cases[0][0].figures =
        (figures){.elements = 999, .correctly_rounded = 999, .max_ulp = 0.5, .sum_ulp = 249.75};
    made->cases[0][1].figures =
        (figures){.elements = 1, .max_ulp = 3, .sum_ulp = 3, .bound_used = 0.75};
    profile *seen = &made->kernels[0].profile;
    seen->histogram[(size_t)5 * HISTOGRAM_BINS_AN_OCTAVE] = 999;
    seen->histogram[(size_t)8 * HISTOGRAM_BINS_AN_OCTAVE] = 1;
    seen->shown[CONVENTION_MASKED_ROW] = 1U << MASKED_GIVES_NAN | 1U << MASKED_GIVES_ZERO;
    seen->contradicted[CONVENTION_MASKED_ROW] = 1U << MASKED_GIVES_NAN;
    const json_t *kernel = scene_build(made, NULL);
    assert_true(field_figure(kernel, "max_ulp") == 3);
    assert_true(field_figure(kernel, "mean_ulp") == 0.25275);
    assert_true(field_figure(kernel, "p99_ulp") == 0.5);
    assert_true(field_figure(kernel, "bound_used") == 0.75);
    assert_int_equal(field_count(kernel, "correctly_rounded"), 999);
    const json_t *met = json_object_get(json_object_get(kernel, "conventions_met"), "masked-row");
    assert_int_equal(json_array_size(met), 1);
    assert_string_equal(text_of(json_array_get(met, 0)), "zero");
}

static void figures_that_are_not_finite_read_as_the_worst(void **state) {
    scene *made = *state;
    scene_set(made, "ff");
    made->cases[0][0].figures =
        (figures){.elements = 9, .max_ulp = NAN, .sum_ulp = INFINITY, .bound_used = INFINITY};
    const json_t *kernel = scene_build(made, NULL);
    assert_true(field_figure(kernel, "max_ulp") == FIGURE_UNBOUNDED);
    assert_true(field_figure(kernel, "mean_ulp") == FIGURE_UNBOUNDED);
    assert_true(field_figure(kernel, "bound_used") == FIGURE_UNBOUNDED);
}

static void a_finding_tells_where_and_what(void **state) {
    scene *made = *state;
    scene_set(made, "pff");
    made->run.wave_size = 64;
    made->cases[0][0].columns = 5000;
    made->cases[0][1].columns = 1000;
    made->failure.failure = (failure){.kind = FAILURE_VALUE,
                                      .has_values = true,
                                      .tensor = softmax_operation.main,
                                      .row = 2,
                                      .column = 961,
                                      .has_input = true,
                                      .input = 0xff80,
                                      .expected = 0x3f00,
                                      .got = 0x3f02,
                                      .error_ulp = 2,
                                      .bound_ulp = 0.501};
    const json_t *kernel = scene_build(made, NULL);
    assert_int_equal(field_size(kernel, "findings"), 1);
    const json_t *finding = json_array_get(json_object_get(kernel, "findings"), 0);
    assert_int_equal(field_count(finding, "cases"), 2);
    assert_string_equal(field_text(finding, "where"),
                        "case b (1 x 1000): y, row 2, column 961, lane 1 of 64, tile offsets 65 of "
                        "128, 193 of 256");
    assert_string_equal(field_text(finding, "values"),
                        "input 0xff80 (-inf), expected 0x3f00 (0.5), got 0x3f02 (0.5078125); error "
                        "2.000 ULP, bound 0.501 ULP");
}

static void findings_come_largest_first_and_unknown_last(void **state) {
    scene *made = *state;
    scene_set(made, "ffffff");
    diagnosis unknown = {.cause = "unknown"}, rare = {.cause = "rare"};
    for (size_t i = 3; i < 6; i++) {
        made->cases[0][i].diagnosis = &unknown;
    }
    made->cases[0][2].diagnosis = &rare;
    const json_t *findings = json_object_get(scene_build(made, NULL), "findings");
    assert_string_equal(field_text(json_array_get(findings, 0), "cause"), "crash");
    assert_string_equal(field_text(json_array_get(findings, 1), "cause"), "rare");
    assert_string_equal(field_text(json_array_get(findings, 2), "cause"), "unknown");
}

static void waivers_cover_what_they_name_and_no_more(void **state) {
    static const struct {
        const char *plan, *keys, *status;
        int exit_status;
    } rules[] = {
        {"ff", "\"kernel\": \"f*\"", "applied", 0},
        {"ff", "\"kernel\": \"first\", \"cause\": \"crash\", \"backend\": \"test\"", "applied", 0},
        {"ff", "\"kernel\": \"first\", \"case\": \"a\"", "applied", 1},
        {"ff", "\"kernel\": \"first\", \"cause\": \"other\"", "stale", 1},
        {"ff", "\"kernel\": \"first\", \"backend\": \"hip\"", "untested", 1},
        {"f/f", "\"kernel\": \"first\"", "applied", 1},
        {"fs", "\"kernel\": \"first\"", "applied", 3},
        {"pp", "\"kernel\": \"first\"", "stale", 0},
        {"pp", "\"kernel\": \"gone\"", "stale", 0},
        {"ps", "\"kernel\": \"first\"", "untested", 3},
    };
    scene *made = *state;
    for (size_t i = 0; i < sizeof rules / sizeof rules[0]; i++) {
        char waivers[256];
        snprintf(waivers, sizeof waivers, "[{%s, \"reason\": \"known\"}]", rules[i].keys);
        print_message("%s %s\n", rules[i].plan, waivers);
        scene_set(made, rules[i].plan);
        scene_build(made, waivers);
        const json_t *waiver = json_array_get(json_object_get(made->report, "waivers"), 0);
        assert_string_equal(field_text(waiver, "status"), rules[i].status);
        assert_int_equal(report_status(made->report), rules[i].exit_status);
        assert_int_equal(field_is(made->report, "verdict", "fail"), rules[i].plan[0] == 'f');
    }
}

#define SCENE_TEST(name) cmocka_unit_test_setup_teardown(name, scene_create, scene_destroy)

int main(void) {
    const struct CMUnitTest tests[] = {
        SCENE_TEST(verdicts_follow_the_rules),
        SCENE_TEST(a_width_with_an_inconclusive_case_is_not_passed),
        SCENE_TEST(a_pass_is_limited_by_what_made_rows_inconclusive),
        SCENE_TEST(merge_attention_is_limited_in_parts),
        SCENE_TEST(an_interrupted_run_never_passes),
        SCENE_TEST(a_class_is_stated_only_where_it_means_something),
        SCENE_TEST(figures_are_weighted_by_elements),
        SCENE_TEST(figures_that_are_not_finite_read_as_the_worst),
        SCENE_TEST(a_finding_tells_where_and_what),
        SCENE_TEST(findings_come_largest_first_and_unknown_last),
        SCENE_TEST(waivers_cover_what_they_name_and_no_more),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
