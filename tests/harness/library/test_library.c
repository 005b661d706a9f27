/* What only a C caller can reach. The Python package's tests cover the rest of the library. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <fenv.h>
#include <pthread.h>
#include <rowcert/rowcert.h>
#include <string.h>

static void assert_refused(const char *error, const char *words) {
    assert_non_null(error);
    if (error != NULL && strstr(error, words) == NULL) {
        fail_msg("'%s' does not say '%s'", error, words);
    }
}

static void misuse_of_a_problem_is_refused(void **state) {
    (void)state;
    rowcert_problem *problem;
    rowcert_report *report;
    float x[2] = {0, 0}, y[2];
    assert_refused(rowcert_problem_create(&problem, "softmin", "f32", NULL), "softmin");
    assert_refused(rowcert_problem_create(&problem, "softmax", "e4m3", NULL), "e4m3");
    assert_refused(rowcert_problem_create(&problem, "softmax", "f32", "lanes=0"), "lanes");
    assert_null(problem);
    assert_null(rowcert_problem_create(&problem, "softmax", "f32", NULL));
    assert_refused(rowcert_problem_resize(problem, SIZE_MAX / 2, 4, 1), "too many");
    assert_refused(rowcert_problem_resize(problem, 1, 2, 3), "3 parts");
    assert_null(rowcert_problem_resize(problem, 1, 2, 1));
    assert_refused(rowcert_reference(problem), "x is missing");
    assert_refused(rowcert_problem_set(problem, "x", x, 4), "8 bytes, not 4");
    assert_refused(rowcert_problem_set(problem, "x", NULL, 8), "NULL");
    assert_refused(rowcert_problem_set(problem, "lse", x, 4), "no tensor 'lse'");
    assert_null(rowcert_problem_set(problem, "x", x, sizeof x));
    assert_refused(rowcert_problem_want(problem, "x", y, sizeof y), "input");
    assert_refused(rowcert_judge(&report, problem), "y is missing");
    assert_int_equal(rowcert_report_verdict(report), ROWCERT_NO_VERDICT);
    assert_null(rowcert_problem_resize(problem, 1, 200, 1));
    assert_refused(rowcert_judge(&report, problem), "x is missing");
    rowcert_problem_destroy(problem);
}

typedef struct {
    rowcert_runner *runner;
    pthread_t thread;
    int launches, stop_at, strangers, wrong_modes, wrong_scratch;
} watch;

static size_t scratch_bytes(const rowcert_call *call) {
    const watch *seen = call->context;
    return seen->runner != NULL ? 64 : 0;
}

/* A right argmax for rows of one column. */
static const char *launch(const rowcert_call *call) {
    watch *seen = (watch *)call->context;
    seen->strangers += !pthread_equal(seen->thread, pthread_self());
    seen->wrong_modes += fegetround() != FE_UPWARD;
    seen->wrong_scratch += call->scratch == NULL;
    if (++seen->launches == seen->stop_at) {
        rowcert_runner_stop(seen->runner);
    }
    for (int64_t row = 0; row < call->rows; row++) {
        ((int64_t *)call->y)[row] = 0;
    }
    return NULL;
}

static rowcert_verdict run_watched(watch *seen) {
    const rowcert_kernel kernel = {"k", "argmax", "f32", "columns=1", launch, scratch_bytes, seen};
    const rowcert_plugin plugin = {ROWCERT_PLUGIN_VERSION, "host", &kernel, 1, NULL, NULL};
    rowcert_report *report;
    seen->thread = pthread_self();
    assert_null(rowcert_runner_create(&seen->runner));
    assert_null(rowcert_runner_set(seen->runner, "suite", "smoke"));
    assert_null(rowcert_runner_set(seen->runner, "threads", "3"));
    assert_null(rowcert_run(&report, seen->runner, &plugin));
    rowcert_verdict verdict = rowcert_report_verdict(report);
    rowcert_report_destroy(report);
    rowcert_runner_destroy(seen->runner);
    return verdict;
}

static void launches_have_the_callers_thread_context_and_modes(void **state) {
    (void)state;
    watch seen = {0};
    fesetround(FE_UPWARD);
    rowcert_verdict verdict = run_watched(&seen);
    int mode_after = fegetround();
    fesetround(FE_TONEAREST);
    assert_int_equal(verdict, ROWCERT_CONFORMS);
    assert_int_equal(mode_after, FE_UPWARD);
    assert_true(seen.launches > 5);
    assert_int_equal(seen.strangers + seen.wrong_modes + seen.wrong_scratch, 0);
}

static void a_stopped_run_is_no_pass(void **state) {
    (void)state;
    watch seen = {.stop_at = 5};
    assert_int_equal(run_watched(&seen), ROWCERT_NO_VERDICT);
}

static void misuse_of_a_runner_is_refused(void **state) {
    (void)state;
    rowcert_runner *runner;
    rowcert_report *report;
    assert_null(rowcert_runner_create(&runner));
    assert_refused(rowcert_runner_set(runner, "suit", "smoke"), "'suit'");
    assert_refused(rowcert_runner_set(runner, "suite", "all"), "'all'");
    assert_refused(rowcert_runner_set(runner, "seed", "-1"), "'-1'");
    assert_refused(rowcert_runner_set(runner, "op", "max"), "'max'");
    const rowcert_kernel kernel = {.name = "k", .op = "argmax", .dtype = "f32"};
    rowcert_plugin plugin = {ROWCERT_PLUGIN_VERSION, "host", &kernel, 1, NULL, NULL};
    assert_refused(rowcert_run(&report, runner, &plugin), "launch");
    plugin.version++;
    assert_refused(rowcert_run(&report, runner, &plugin), "version");
    rowcert_runner_destroy(runner);
}

static void null_is_refused_wherever_it_stands(void **state) {
    (void)state;
    rowcert_problem *problem, *unmade;
    rowcert_runner *runner;
    rowcert_report *report, *none;
    float x = 0;
    const rowcert_plugin plugin = {.version = ROWCERT_PLUGIN_VERSION};
    assert_null(rowcert_problem_create(&problem, "logsumexp", "f32", NULL));
    assert_null(rowcert_problem_resize(problem, 1, 1, 1));
    assert_null(rowcert_problem_set(problem, "x", &x, sizeof x));
    assert_null(rowcert_problem_set(problem, "y", &x, sizeof x));
    assert_null(rowcert_judge(&report, problem));
    assert_null(rowcert_runner_create(&runner));
    assert_refused(rowcert_problem_create(NULL, "softmax", "f32", NULL), "NULL");
    assert_refused(rowcert_problem_create(&unmade, NULL, "f32", NULL), "no operation");
    assert_refused(rowcert_problem_create(&unmade, "softmax", NULL, NULL), "no dtype");
    assert_refused(rowcert_problem_resize(NULL, 1, 1, 1), "NULL");
    assert_refused(rowcert_problem_set(NULL, "x", &x, sizeof x), "NULL");
    assert_refused(rowcert_problem_set(problem, NULL, &x, sizeof x), "NULL");
    assert_refused(rowcert_problem_want(NULL, "y", &x, sizeof x), "NULL");
    assert_refused(rowcert_problem_want(problem, NULL, &x, sizeof x), "NULL");
    assert_refused(rowcert_problem_want(problem, "y", NULL, sizeof x), "NULL");
    assert_refused(rowcert_reference(NULL), "NULL");
    assert_refused(rowcert_judge(NULL, problem), "NULL");
    assert_refused(rowcert_judge(&none, NULL), "NULL");
    assert_refused(rowcert_report_write(NULL, "."), "NULL");
    assert_refused(rowcert_report_write(report, NULL), "NULL");
    assert_refused(rowcert_report_withdraw(NULL), "NULL");
    assert_refused(rowcert_runner_create(NULL), "NULL");
    assert_refused(rowcert_runner_set(NULL, "seed", "1"), "NULL");
    assert_refused(rowcert_runner_set(runner, NULL, "1"), "NULL");
    assert_refused(rowcert_runner_set(runner, "seed", NULL), "NULL");
    assert_refused(rowcert_run(NULL, runner, &plugin), "NULL");
    assert_refused(rowcert_run(&none, NULL, &plugin), "NULL");
    assert_refused(rowcert_run(&none, runner, NULL), "NULL");
    assert_refused(rowcert_report_text(NULL), "no report");
    assert_string_equal(rowcert_report_json(NULL), "null");
    assert_string_equal(rowcert_problem_describe(NULL), "null");
    rowcert_runner_stop(NULL);
    rowcert_runner_destroy(runner);
    rowcert_report_destroy(report);
    rowcert_problem_destroy(problem);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(misuse_of_a_problem_is_refused),
        cmocka_unit_test(launches_have_the_callers_thread_context_and_modes),
        cmocka_unit_test(a_stopped_run_is_no_pass),
        cmocka_unit_test(misuse_of_a_runner_is_refused),
        cmocka_unit_test(null_is_refused_wherever_it_stands),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
