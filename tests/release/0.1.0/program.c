/* A program written for release 0.1.0, which calls every function of its C library. It is built
 * against that release's headers, with plugin.c. Do not update it. */
#include <rowcert/rowcert.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void expect(int holds, const char *what) {
    if (!holds) {
        fprintf(stderr, "%s\n", what);
        exit(EXIT_FAILURE);
    }
}

static void must(const char *error) {
    expect(error == NULL, error);
}

#define EXPECT(condition) expect(condition, #condition)

static rowcert_verdict verdict_on(const rowcert_problem *problem) {
    rowcert_report *report;
    must(rowcert_judge(&report, problem));
    const rowcert_verdict verdict = rowcert_report_verdict(report);
    rowcert_report_destroy(report);
    return verdict;
}

static void judge_a_merge_of_parts(void) {
    const float x[2][2] = {{1, 2}, {3, 6}}, lse_in[2] = {5, 5};
    float y[2], lse;
    rowcert_problem *problem;
    must(rowcert_problem_create(&problem, "merge_attention", "f32", "lse-base=2"));
    EXPECT(strstr(rowcert_problem_describe(problem),
                  "{\"name\":\"lse_in\",\"dtype\":\"f32\",\"axes\":[\"rows\",\"parts\"]") != NULL);
    must(rowcert_problem_resize(problem, 1, 2, 2));
    must(rowcert_problem_set(problem, "x", x, sizeof x));
    must(rowcert_problem_set(problem, "lse_in", lse_in, sizeof lse_in));
    must(rowcert_problem_want(problem, "y", y, sizeof y));
    must(rowcert_problem_want(problem, "lse", &lse, sizeof lse));
    must(rowcert_reference(problem));
    EXPECT(y[0] == 2 && y[1] == 4 && lse == 6);
    must(rowcert_problem_set(problem, "y", y, sizeof y));
    must(rowcert_problem_set(problem, "lse", &lse, sizeof lse));
    EXPECT(verdict_on(problem) == ROWCERT_CONFORMS);
    y[1] = 5; /* the tensor is lent, not copied */
    EXPECT(verdict_on(problem) == ROWCERT_DOES_NOT_CONFORM);
    EXPECT(rowcert_problem_set(problem, "y", y, sizeof y - 1) != NULL);
    rowcert_problem_destroy(problem);
}

/* A first tile has no earlier state, and the claims may be those of the kernel's launches. */
static void judge_a_first_tile(void) {
    const uint16_t x[] = {0, 0}, y[] = {0x3c00, 0x3c00}, max = 0;
    const float sum = 2, rescale = 0;
    rowcert_problem *problem;
    must(rowcert_problem_create(&problem, "flash_update", "f16", "strided in-place"));
    must(rowcert_problem_resize(problem, 1, 2, 1));
    must(rowcert_problem_set(problem, "x", x, sizeof x));
    must(rowcert_problem_set(problem, "y", y, sizeof y));
    must(rowcert_problem_set(problem, "max", &max, sizeof max));
    must(rowcert_problem_set(problem, "sum", &sum, sizeof sum));
    must(rowcert_problem_set(problem, "rescale", &rescale, sizeof rescale));
    EXPECT(verdict_on(problem) == ROWCERT_CONFORMS);
    rowcert_problem_destroy(problem);
}

static rowcert_report *run(rowcert_runner *runner, const char *kernel) {
    rowcert_report *report;
    must(rowcert_runner_set(runner, "kernel", kernel));
    must(rowcert_run(&report, runner, rowcert_plugin_entry()));
    return report;
}

static void run_a_suite(const char *folder) {
    rowcert_runner *runner;
    must(rowcert_runner_create(&runner));
    must(rowcert_runner_set(runner, "suite", "smoke"));
    rowcert_report *sound = run(runner, "sound.*"), *faulty = run(runner, "offset");
    rowcert_runner_stop(runner);
    rowcert_report *stopped = run(runner, "sound.*");
    expect(rowcert_report_verdict(sound) == ROWCERT_CONFORMS, rowcert_report_text(sound));
    EXPECT(rowcert_report_verdict(faulty) == ROWCERT_DOES_NOT_CONFORM);
    EXPECT(strstr(rowcert_report_json(faulty), "\"cause\":\"sum-offset\"") != NULL);
    EXPECT(rowcert_report_verdict(stopped) == ROWCERT_NO_VERDICT);
    must(rowcert_report_write(faulty, folder));
    rowcert_report_destroy(sound);
    rowcert_report_destroy(faulty);
    rowcert_report_destroy(stopped);
    rowcert_runner_destroy(runner);
}

int main(int argc, char **argv) {
    expect(argc == 2, "name a folder for the report");
    EXPECT(rowcert_version()[0] != '\0');
    judge_a_merge_of_parts();
    judge_a_first_tile();
    run_a_suite(argv[1]);
    return EXIT_SUCCESS;
}
