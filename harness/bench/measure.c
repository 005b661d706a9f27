#include "harness/bench/measure.h"

#include "vectors/planner.h"
#include "vectors/suite.h"

/* Only a few rows are generated, and they are repeated. Eight rows are a whole number of 16-byte
 * vectors, and hold every spread of the normal recipe. */
enum { PERIOD_ELEMENTS = 1 << 19, PERIOD_ROW_MULTIPLE = 8 };
enum { USUAL_K = 8 }; /* or the nearest that is served */

static case_spec case_of(bench_shape shape, const contract *claim) {
    const uint64_t parts = shape.parts > 0 ? shape.parts : 1;
    const uint64_t period_rows =
        (PERIOD_ELEMENTS / (shape.columns * parts) / PERIOD_ROW_MULTIPLE + 1) * PERIOD_ROW_MULTIPLE;
    const bool repeats = period_rows < shape.rows && !claim->nz_layout; /* strips span all rows */
    size_t ks[MOST_KS] = {0};
    size_t turn = operation_has(claim->kind.op, OP_SELECTS)
                      ? planner_ks(ks, &claim->columns, shape.columns)
                      : 0;
    while (turn > 1 && ks[turn - 2] <= USUAL_K) {
        turn--;
    }
    return (case_spec){.id = "bench",
                       .recipe = &recipe_normal,
                       .rows = repeats ? period_rows : shape.rows,
                       .columns = shape.columns,
                       .parts = parts,
                       .k = turn > 0 ? ks[turn - 1] : 0,
                       .launch_rows = shape.rows};
}

static bool judge(measurement *made, const device_kernel *subject, const problem *posed) {
    trial_result result;
    const trial_status status = trial_run(&result, subject, posed, NULL, &made->cause);
    made->verdict = status == TRIAL_JUDGED ? judgement_verdict(&result.found) : VERDICT_SKIPPED;
    if (made->verdict == VERDICT_FAIL) {
        reason_write(&made->cause, "%s", result.found.first_failure.text);
    } else if (made->verdict == VERDICT_INCONCLUSIVE) {
        reason_write(&made->cause, "the bound of the %s class says nothing at this width",
                     accuracy_names[posed->claim.accuracy]);
    }
    trial_result_free(&result);
    return status != TRIAL_ERROR;
}

static bool time_it(measurement *made, const device_kernel *subject, const problem *posed,
                    size_t samples) {
    failure wrong = {0};
    const launch_status status =
        timing_take(&made->timing, &wrong, subject, posed, samples, &made->cause);
    if (status == LAUNCH_FAILED) {
        made->verdict = VERDICT_FAIL;
        reason_write(&made->cause, "while it was timed, %s", wrong.text);
    } else if (status != LAUNCH_DONE) {
        made->verdict = VERDICT_SKIPPED;
    }
    return status != LAUNCH_ERROR;
}

bool bench_measure(measurement *made, const device_kernel *subject, const contract *claim,
                   bench_shape shape, size_t samples, reason *why) {
    const case_spec spec = case_of(shape, claim);
    problem posed = problem_of_case(claim, &spec, 0);
    const char *limit = problem_excluded(&posed);
    *made = (measurement){.shape = shape, .claimed = limit == NULL, .verdict = VERDICT_SKIPPED};
    if (limit != NULL) {
        reason_write(&made->cause, "not claimed (%s)", limit);
        return true;
    }
    const char *error = case_generate(&posed.data, &spec, &claim->kind, 0);
    if (error != NULL) {
        return reason_set(why, "%s", error);
    }
    const bool went_on = judge(made, subject, &posed) &&
                         (made->verdict != VERDICT_PASS || time_it(made, subject, &posed, samples));
    batch_free(&posed.data);
    return went_on || reason_set(why, "%s", made->cause.text);
}
