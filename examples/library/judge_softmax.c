/* Judges a C softmax with librowcert: first one row, then a whole suite.
 *
 *     cc judge_softmax.c $(pkg-config --cflags --libs rowcert) -lm
 */
#include <math.h>
#include <rowcert/rowcert.h>
#include <stdio.h>
#include <stdlib.h>

static void softmax(float *y, const float *x, int64_t columns) {
    double maximum = -INFINITY, sum = 0;
    for (int64_t i = 0; i < columns; i++) {
        maximum = fmax(maximum, x[i]);
    }
    for (int64_t i = 0; i < columns; i++) {
        sum += exp(x[i] - maximum);
    }
    for (int64_t i = 0; i < columns; i++) {
        y[i] = (float)(exp(x[i] - maximum) / sum);
    }
}

static const char *launch(const rowcert_call *call) {
    for (int64_t row = 0; row < call->rows; row++) {
        softmax((float *)call->y + row * call->y_stride,
                (const float *)call->x + row * call->stride, call->columns);
    }
    return NULL;
}

static void must(const char *error) {
    if (error != NULL) {
        fprintf(stderr, "%s\n", error);
        exit(2);
    }
}

static int conforms(rowcert_report *report) {
    int passed = rowcert_report_verdict(report) == ROWCERT_CONFORMS;
    puts(rowcert_report_text(report));
    rowcert_report_destroy(report);
    return passed;
}

static rowcert_report *judge_one_row(void) {
    float x[3] = {1, 2, -INFINITY}, y[3], right[3];
    softmax(y, x, 3);

    rowcert_problem *problem;
    rowcert_report *report;
    must(rowcert_problem_create(&problem, "softmax", "f32", "accuracy=wide"));
    must(rowcert_problem_resize(problem, 1, 3, 1));
    must(rowcert_problem_set(problem, "x", x, sizeof x));
    must(rowcert_problem_want(problem, "y", right, sizeof right));
    must(rowcert_reference(problem));
    printf("correctly rounded: %a %a %a\n", right[0], right[1], right[2]);
    must(rowcert_problem_set(problem, "y", y, sizeof y));
    must(rowcert_judge(&report, problem));
    rowcert_problem_destroy(problem);
    return report;
}

static rowcert_report *run_the_suite(void) {
    const rowcert_kernel kernel = {.name = "serial",
                                   .op = "softmax",
                                   .dtype = "f32",
                                   .declares = "accuracy=wide lanes=1 strided in-place",
                                   .launch = launch};
    const rowcert_plugin plugin = {.version = ROWCERT_PLUGIN_VERSION,
                                   .backend = "host",
                                   .kernels = &kernel,
                                   .kernel_count = 1};

    rowcert_runner *runner;
    rowcert_report *report;
    must(rowcert_runner_create(&runner));
    must(rowcert_runner_set(runner, "suite", "smoke"));
    must(rowcert_run(&report, runner, &plugin));
    rowcert_runner_destroy(runner);
    return report;
}

int main(void) {
    return conforms(judge_one_row()) && conforms(run_the_suite()) ? 0 : 1;
}
