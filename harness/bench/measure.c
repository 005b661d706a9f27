#include "harness/bench/measure.h"

#include "harness/run/trial.h"
#include "vectors/recipes/recipe.h"

/* Only a tile of rows is generated. Eight rows are a whole number of 16-byte vectors, and hold
 * every spread of the normal recipe. */
enum { TILE_ELEMENTS = 1 << 19, TILE_ROW_MULTIPLE = 8 };

static case_spec case_of(bench_shape shape, const contract *claim) {
    const uint64_t parts = shape.parts > 0 ? shape.parts : 1;
    const uint64_t tile_rows =
        (TILE_ELEMENTS / (shape.columns * parts) / TILE_ROW_MULTIPLE + 1) * TILE_ROW_MULTIPLE;
    const bool repeats = tile_rows < shape.rows && !claim->nz_layout; /* strips span all rows */
    return (case_spec){.id = "bench",
                       .recipe = &recipe_normal,
                       .rows = repeats ? tile_rows : shape.rows,
                       .columns = shape.columns,
                       .parts = parts,
                       .launch_rows = shape.rows};
}

static bool judge(measurement *made, const device_kernel *subject, const case_spec *spec,
                  const batch *tile) {
    trial_result result;
    const trial asked = {.spec = spec, .inputs = tile};
    const trial_status status = trial_run(&result, subject, &asked, &made->cause);
    made->verdict = status == TRIAL_JUDGED ? judgement_verdict(&result.found) : VERDICT_SKIPPED;
    if (made->verdict == VERDICT_FAIL) {
        reason_write(&made->cause, "%s", result.found.first_failure.text);
    } else if (made->verdict == VERDICT_INCONCLUSIVE) {
        reason_write(&made->cause, "the bound of the %s class says nothing at this width",
                     accuracy_names[subject->claim->accuracy]);
    }
    trial_result_free(&result);
    return status != TRIAL_ERROR;
}

static bool time_it(measurement *made, const device_kernel *subject, const batch *tile,
                    size_t samples) {
    failure wrong = {0};
    const launch_status status =
        timing_take(&made->timing, &wrong, subject, tile, made->shape.rows, samples, &made->cause);
    if (status == LAUNCH_FAILED) {
        made->verdict = VERDICT_FAIL;
        reason_write(&made->cause, "while it was timed, %s", wrong.text);
    } else if (status != LAUNCH_DONE) {
        made->verdict = VERDICT_SKIPPED;
    }
    return status != LAUNCH_ERROR;
}

bool bench_measure(measurement *made, const device_kernel *subject, bench_shape shape,
                   size_t samples, reason *why) {
    const case_spec spec = case_of(shape, subject->claim);
    const char *limit = contract_excludes(subject->claim, &spec);
    *made = (measurement){.shape = shape, .claimed = limit == NULL, .verdict = VERDICT_SKIPPED};
    if (limit != NULL) {
        reason_write(&made->cause, "not claimed (%s)", limit);
        return true;
    }
    batch tile;
    const char *problem = case_generate(&tile, &spec, &subject->claim->kind, 0);
    if (problem != NULL) {
        return reason_set(why, "%s", problem);
    }
    const bool went_on = judge(made, subject, &spec, &tile) &&
                         (made->verdict != VERDICT_PASS || time_it(made, subject, &tile, samples));
    batch_free(&tile);
    return went_on || reason_set(why, "%s", made->cause.text);
}
