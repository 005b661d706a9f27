/* Whether a failure recurs, and for one that passes in a new process, which earlier call it needs.
 */
#include "harness/diagnose/study/lab.h"

#include "harness/base/text.h"
#include "harness/diagnose/study/changes.h"
#include "vectors/stage.h"

enum { REPEATS = 3 };

/* How the earlier call differs from the failing one. */
typedef struct {
    axis_id axis;
    size_t size;
    unsigned placement; /* the flags that are turned over */
    tensor_id redrawn;
} difference;

static void launch_earlier(lab *on, difference how) {
    problem earlier = lab_resized(on, on->base, how.axis, how.size);
    earlier.placement ^= how.placement;
    if (earlier.data.rows > 0 && how.redrawn != NO_TENSOR) {
        change_redraw(&earlier.data, how.redrawn, 1);
    }
    lab_try(on, earlier, NULL);
}

/* In a new process, after that call has been made so many times. */
static bool fails_after(lab *on, difference how, int times) {
    if (on->budget <= 0 || !remote_distrust(&on->setup.subject->device)) {
        return false;
    }
    for (int i = 0; i < times; i++) {
        launch_earlier(on, how);
    }
    on->budget -= lab_cost(&on->base->data, problem_rows(on->base));
    return lab_count_failures(on, 1) == 1;
}

/* A race would not follow each time. */
static bool provokes(lab *on, difference how) {
    bool is_so = true;
    for (int times = 1; is_so && times <= REPEATS; times++) {
        is_so = fails_after(on, how, times);
    }
    return is_so;
}

static void try_sizes(char *text, size_t size, lab *on, axis_id axis) {
    const size_t own = on->base->data.size[axis];
    const size_t unit = lab_unit(on, axis);
    const size_t others[][3] = {{own - unit, (own / 2 / unit + 1) * unit, own / 4},
                                {own + unit, 2 * own, 4 * own}};
    for (size_t side = 0; side < 2; side++) {
        for (size_t i = 0; i < 3; i++) {
            const size_t other = others[side][i];
            if (other > 0 && other != own &&
                provokes(on, (difference){axis, other, 0, NO_TENSOR})) {
                text_append(text, size, "%swith %s = %s in place of %s", *text ? ", or " : "",
                            axis_names[axis], lab_number(other).text, lab_number(own).text);
                break;
            }
        }
    }
}

static void try_differences(char *text, size_t size, lab *on, difference none) {
    const operation *op = on->base->data.kind.op;
    FOR_INPUTS(input, &on->base->data) {
        if (provokes(on, (difference){none.axis, none.size, 0, input})) {
            text_append(text, size, "%swith other values of %s", *text ? ", or " : "",
                        op->tensors[input].name);
        }
    }
    for (unsigned i = 0; 1U << i < PLACED_REUSED; i++) {
        if (provokes(on, (difference){none.axis, none.size, 1U << i, NO_TENSOR})) {
            text_append(text, size, "%sthat is %s%s", *text ? ", or " : "",
                        on->base->placement >> i & 1U ? "not " : "", placement_names[i]);
        }
    }
    for (axis_id axis = 0; axis < AXIS_COUNT; axis++) {
        if (operation_has_axis(op, axis)) {
            try_sizes(text, size, on, axis);
        }
    }
}

bool history_measure(lab *on) {
    const problem *base = on->base;
    problem alone = *base;
    alone.placement &= ~(unsigned)PLACED_REUSED;
    const difference none = {AXIS_ROWS, alone.data.rows, 0, NO_TENSOR};
    char text[300] = "";
    bool passes = remote_distrust(&on->setup.subject->device);
    on->base = &alone;
    for (int times = 0; passes && times < 2 * REPEATS; times++) {
        passes = !fails_after(on, none, times);
    }
    if (passes) {
        try_differences(text, sizeof text, on, none);
    }
    on->base = base;
    if (*text != '\0') {
        lab_note(on, "holds", "It passes in a new process, and fails there after one call %s.",
                 text);
    } else {
        trial_result_free(&on->failed);
        on->failed = (trial_result){0};
    }
    return *text != '\0';
}

bool history_fails_alike(lab *on) {
    enum { LAUNCHES = 3 };
    bool is_so = lab_count_failures(on, 1) == 1;
    const failure first = on->failed.found.first_failure;
    for (int i = 1; is_so && i < LAUNCHES; i++) {
        trial_result_free(&on->failed);
        on->failed = (trial_result){0};
        const failure *next = &on->failed.found.first_failure;
        is_so = lab_count_failures(on, 1) == 1 && next->row == first.row &&
                next->column == first.column;
    }
    if (!is_so) {
        lab_note(on, "holds", "The same calls do not fail alike each time.");
    }
    return is_so;
}

/* Whether the row that failed comes out otherwise in the very same launch. */
static bool results_vary(lab *on) {
    enum { LAUNCHES = 4 };
    const batch *call = &on->failed.evidence;
    observation first = {0};
    bool is_so = false;
    for (int i = 0; i < LAUNCHES && call->rows > 0 && !on->base->claim.nondeterministic; i++) {
        observation next =
            experiment_run(&on->setup, call, on->failed.evidence_row, on->failed.style);
        is_so |= first.has_outputs && next.has_outputs && !outputs_agree(&first.row, &next.row);
        batch_free(&first.row);
        first = next;
    }
    batch_free(&first.row);
    return is_so;
}

bool history_is_repeatable(lab *on, const failure *wrong) {
    enum { LAUNCHES = 6 };
    if ((!wrong->has_values && wrong->kind != FAILURE_UNREPEATABLE) ||
        lab_cost(&on->base->data, problem_rows(on->base)) > BUDGET / 64) {
        return lab_count_failures(on, 1) == 1;
    }
    const int failures = lab_count_failures(on, LAUNCHES);
    if (failures == LAUNCHES && wrong->has_values && results_vary(on)) {
        lab_note(on, "holds", "The same launch does not always give the same results.");
        on->is_fitful = true;
        return false;
    }
    on->is_fitful = failures < LAUNCHES;
    if (on->is_fitful) {
        lab_note(on, "holds",
                 "The same input fails in %d of %d more launches, so it depends on timing or on "
                 "earlier calls.",
                 failures, LAUNCHES);
        lab_count_failures(on, failures == 0 ? 8 * LAUNCHES : 0); /* for one to describe */
        return false;
    }
    if (remote_distrust(&on->setup.subject->device) && lab_count_failures(on, 1) == 0) {
        lab_note(on, "holds", "The same input passes in a new process: it needs earlier calls.");
        return false;
    }
    return true;
}
