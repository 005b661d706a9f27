/* For an input that passes in a new process: which one earlier call makes it fail. */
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
    const size_t unit = axis == AXIS_COLUMNS ? on->base->claim.columns.multiple : 1;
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
