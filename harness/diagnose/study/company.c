/* How a failure depends on the other rows of its launch. */
#include "harness/diagnose/study/lab.h"

#include "harness/base/fields.h"
#include "harness/base/text.h"
#include "harness/diagnose/study/changes.h"
#include "harness/diagnose/study/fresh.h"
#include "vectors/stage.h"

static outcome try_rows(lab *on, int64_t rows, void *unused) {
    (void)unused;
    const size_t distinct = on->base->data.rows;
    problem next =
        lab_resized(on, on->base, AXIS_ROWS, (size_t)rows < distinct ? (size_t)rows : distinct);
    next.launch_rows = (size_t)rows > distinct ? (uint64_t)rows : 0;
    return lab_try(on, next, NULL);
}

static void bisect_rows(lab *on, tally *fresh) {
    const size_t distinct = on->base->data.rows, row = on->failed.evidence_row % distinct;
    int64_t passing = 0, failing = (int64_t)problem_rows(on->base);
    if (failing <= (int64_t)on->base->claim.rows.first || failing < 2) {
        return;
    }
    problem alone = *on->base;
    alone.launch_rows = 0;
    alone.data = batch_rows(&on->base->data, row, 1);
    if (lab_try(on, lab_resized(on, &alone, AXIS_ROWS, 1), NULL) != PASSES) {
        return;
    }
    if (on->base->launch_rows == 0 && distinct <= 2) {
        lab_note(on, "holds", "It passes alone, and fails as row %zu of %zu.", row, distinct);
        return;
    }
    /* Shrinking has ended at a power of two, and most limits lie next to one. */
    const int64_t usual[] = {failing - 2, failing - 1, failing / 2, failing / 2 + 1};
    for (size_t i = 0; i < sizeof usual / sizeof *usual; i++) {
        const outcome result =
            usual[i] > passing && usual[i] < failing ? try_rows(on, usual[i], NULL) : UNTRIED;
        passing = result == PASSES ? usual[i] : passing;
        failing = result == FAILS ? usual[i] : failing;
    }
    lab_bisect(on, &passing, &failing, try_rows, NULL);
    tally_note(fresh, FEWER_ROWS, failing > UINT16_MAX ? PASSES : FAILS);
    const uint64_t right = passing > 0 ? (uint64_t)passing : 1;
    lab_put(on, "rows_right", count_to_json(right));
    lab_note(on, "holds", "It passes in a launch of %s row%s, and fails in one of %s.",
             lab_number(right).text, right > 1 ? "s" : "", lab_number((uint64_t)failing).text);
}

/* A row that fails alone may pass in some places of a launch, or beside a row of another kind. */
static void try_company(lab *on) {
    enum { COPIES = 11 };
    problem many = lab_resized(on, on->base, AXIS_ROWS, COPIES);
    const double cost = (COPIES + 1) * lab_cost(&many.data, COPIES);
    batch other = {0};
    if (many.data.rows > 0 && problem_excluded(&many) == NULL && 4 * cost < on->budget) {
        on->budget -= cost;
        char failing[64] = "";
        size_t count = 0;
        for (size_t row = 0; row < COPIES; row++) {
            if (!observation_passes(
                    experiment_run(&on->setup, &many.data, row, on->failed.style))) {
                text_append(failing, sizeof failing, "%s%zu", count++ > 0 ? ", " : "", row);
            }
        }
        if (count < COPIES) {
            lab_note(on, "holds", "In a launch of %d copies of that row, it fails in %s%s.", COPIES,
                     count == 0   ? "none"
                     : count == 1 ? "row "
                                  : "rows ",
                     failing);
        } else if (fresh_draw(&other, on, NOISE_OF_ITS_SIZE, 0)) {
            lab_derive(&other);
            /* The second copy brings back what all rows share. */
            batch_copy(&many.data, 1, &other, 0, AXIS_ROWS, 1);
            batch_copy(&many.data, 0, &on->base->data, 0, AXIS_ROWS, 1);
            if (batch_refusal(&many.data) == NULL &&
                observation_passes(experiment_run(&on->setup, &many.data, 0, on->failed.style))) {
                lab_note(on, "holds", "It passes if another row of the launch holds noise.");
            }
        }
    }
    batch_free(&other);
    batch_free(&many.data);
}

/* A launch that is refused or stopped has no wrong row, but may depend on the number of rows. */
static void try_row_counts(lab *on) {
    static const size_t counts[] = {2, 3, 4, 8, 12, 16, 32, 64};
    char lists[2][64] = {"", "1"};
    for (size_t i = 0; i < sizeof counts / sizeof *counts; i++) {
        const outcome result = lab_try(on, lab_resized(on, on->base, AXIS_ROWS, counts[i]), NULL);
        char *list = lists[result == FAILS];
        if (result != UNTRIED) {
            text_append(list, sizeof *lists, "%s%zu", *list ? ", " : "", counts[i]);
        }
    }
    if (*lists[0] != '\0') {
        lab_note(on, "holds", "It passes in launches of %s rows, and fails in those of %s.",
                 lists[0], lists[1]);
    }
}

/* Whether the failing row's results change with one input of another row, or with all of them. */
static bool follows(lab *on, size_t other, tensor_id only) {
    problem next = lab_copy(on);
    observation seen = {0};
    if (next.data.rows > 0) {
        const batch changed = batch_rows(&next.data, other, 1);
        FOR_INPUTS(input, &changed) {
            if (tensor_has_axis(changed.kind.op, input, AXIS_ROWS) &&
                (only == NO_TENSOR || only == input)) {
                change_redraw(&changed, input, other + 1);
            }
        }
        on->budget -= lab_cost(&next.data, next.data.rows);
        seen =
            batch_refusal(&next.data) != NULL
                ? seen
                : experiment_run(&on->setup, &next.data, on->failed.evidence_row, on->failed.style);
    }
    const bool is_so = seen.has_outputs && !outputs_agree(&on->row, &seen.row);
    batch_free(&seen.row);
    batch_free(&next.data);
    return is_so;
}

static void find_sources(lab *on) {
    const size_t rows = on->base->data.rows, own = on->failed.evidence_row;
    size_t first = rows, last = 0, count = 0;
    if (follows(on, 0, on->row.kind.op->first_output)) { /* with no input changed */
        return;
    }
    for (size_t other = 0; other < rows; other++) {
        if (other != own && follows(on, other, NO_TENSOR)) {
            first = count++ == 0 ? other : first;
            last = other;
        }
    }
    char inputs[100] = "";
    FOR_INPUTS(input, &on->row) {
        if (count > 0 && follows(on, first, input)) {
            text_append(inputs, sizeof inputs, "%s%s", *inputs ? " and " : "",
                        on->row.kind.op->tensors[input].name);
        }
    }
    on->follows_other_rows = count > 0;
    if (*inputs != '\0') {
        lab_note(on, "computes", "The results of row %zu of %zu change with the %s of %s%s.", own,
                 rows, inputs, count <= last - first ? "some of the " : "",
                 lab_places("row", first, last).text);
    }
}

void company_measure(lab *on, tally *fresh) {
    enum { MOST_ROWS = 80 };
    const bool has_values = on->failed.found.first_failure.has_values;
    const uint64_t rows = problem_rows(on->base);
    bisect_rows(on, fresh);
    if (on->base->chain_steps > 0) {
        return;
    }
    if (rows == 1 && on->base->placement == 0) {
        (has_values ? try_company : try_row_counts)(on);
    } else if (has_values && on->base->launch_rows == 0 && rows > 1 && rows <= MOST_ROWS &&
               2 * (double)rows * lab_cost(&on->base->data, rows) < on->budget) {
        find_sources(on);
    }
}
