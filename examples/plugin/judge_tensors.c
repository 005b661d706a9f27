/* The judge as a C library, in a test program of your own.
 *
 *     cc judge_tensors.c my_softmax.c $(pkg-config --cflags --libs rowcert) -lm -o judge_tensors
 */
#include "my_softmax.h"

#include <math.h>
#include <rowcert/rowcert.h>
#include <stdio.h>

enum { ROWS = 2, COLUMNS = 4 };

int main(void) {
    const float x[ROWS * COLUMNS] = {1, 2, 3, 4, 1000, -INFINITY, 999, 900};
    float y[ROWS * COLUMNS];
    my_softmax(y, COLUMNS, x, COLUMNS, ROWS, COLUMNS);

    rowcert_problem *problem = NULL;
    rowcert_report *report = NULL;
    const char *error = rowcert_problem_create(&problem, "softmax", "f32", "accuracy=precise");
    error = error ? error : rowcert_problem_resize(problem, ROWS, COLUMNS, 1);
    error = error ? error : rowcert_problem_set(problem, "x", x, sizeof x);
    error = error ? error : rowcert_problem_set(problem, "y", y, sizeof y);
    error = error ? error : rowcert_judge(&report, problem);
    puts(error ? error : rowcert_report_text(report));

    const rowcert_verdict verdict = rowcert_report_verdict(report);
    rowcert_report_destroy(report);
    rowcert_problem_destroy(problem);
    return verdict;
}
