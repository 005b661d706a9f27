#include "harness/diagnose/shrink.h"

#include "vectors/stage.h"

#include <math.h>
#include <string.h>

enum {
    MOST_TRIALS = 400,
    FEWEST_TRIALS = 2,  /* however large they are */
    PASS_TRIALS = 90,   /* so that no pass starves the later ones */
    CRASH_TRIALS = 8,   /* what a crash counts for, as it costs a new process */
    REFERENCE_COST = 64 /* of one distinct value of a failing row, against one that is launched */
};
static const double MOST_VALUES = 32e6;

typedef struct {
    problem *best;
    const diagnosis *wanted;
    const device_kernel *subject;
    batch call; /* of the best's failure, with its row */
    size_t row;
    int trials, pass_end;
    double values;
    bool has_ended;
} shrinking;

static bool can_go_on(const shrinking *run) {
    return !run->has_ended && run->trials < run->pass_end &&
           (run->trials < FEWEST_TRIALS || run->values < MOST_VALUES);
}

static void charge(shrinking *run, const problem *next, const trial_result *tried) {
    const failure *wrong = &tried->found.first_failure;
    const bool fails = tried->found.failed_rows > 0;
    const bool crashes = wrong->kind == FAILURE_CRASH || wrong->kind == FAILURE_DEVICE_ERROR;
    run->trials += fails && crashes ? CRASH_TRIALS : 1;
    run->values += (double)problem_rows(next) *
                   (double)(batch_input_width(&next->data) *
                                (next->data.queries > 0 ? next->data.queries : 1) +
                            64);
    run->has_ended = fails && wrong->kind == FAILURE_TIMEOUT;
    if (operation_has(next->data.kind.op, OP_QUERIES)) {
        run->values += fails ? REFERENCE_COST * fmin((double)next->data.columns, 1024) * 16 : 0;
    } else if (fails && wrong->has_values && operation_has(next->data.kind.op, OP_SUMS)) {
        const batch row = batch_rows(&tried->evidence, tried->evidence_row, 1);
        const array logits = batch_array(&row, row.kind.op->logits);
        for (size_t i = 0; i < logits.count; i += array_run(logits, i)) {
            run->values += REFERENCE_COST;
        }
    }
}

/* Takes over `next`, which is_made or else incomplete. True if it became the best. */
static bool try_problem(shrinking *run, problem next, bool is_made) {
    trial_result tried = {0};
    bool is_kept = false;
    reason unasked;
    if (is_made && next.data.kind.op->derive != NULL) {
        next.data.kind.op->derive(&next.data);
    }
    if (is_made && can_go_on(run) && problem_excluded(&next) == NULL &&
        problem_validate(&next, &unasked)) {
        diagnosis found;
        const bool judged =
            investigate_trial(&tried, &found, run->subject, &next, &unasked) == TRIAL_JUDGED;
        charge(run, &next, &tried);
        run->has_ended = run->has_ended || !judged;
        /* Where the cause is unknown, the kind of failure is all there is to keep. */
        is_kept = judged && tried.found.failed_rows > 0 &&
                  strcmp(found.cause, run->wanted->cause) == 0 &&
                  (found.failure.kind == run->wanted->failure.kind ||
                   strcmp(found.cause, "unknown") != 0);
    }
    if (is_kept) {
        const problem old = *run->best;
        const batch old_call = run->call;
        *run->best = next;
        run->call = tried.evidence;
        run->row = tried.evidence_row;
        next = old;
        tried.evidence = old_call;
    }
    batch_free(&next.data);
    trial_result_free(&tried);
    return is_kept;
}

/* Tries `next` with a copy of `rows` for its inputs. */
static bool attempt_with(shrinking *run, batch rows, problem next) {
    rows = batch_inputs(&rows);
    const bool is_made = batch_repeat(&next.data, &rows, rows.rows);
    return try_problem(run, next, is_made);
}

/* ---- Rows ---- */

static bool attempt_rows(shrinking *run, size_t first, size_t count) {
    const batch *all = &run->best->data;
    return count < all->rows && first < all->rows && count <= all->rows - first &&
           attempt_with(run, batch_rows(all, first, count), *run->best);
}

static void shrink_launch(shrinking *run) {
    problem once = *run->best;
    once.chain_steps = 0;
    once.launch_rows = 0;
    if (run->best->chain_steps > 0 && run->call.rows > 0) {
        attempt_with(run, run->call, once);
    } else if (run->best->launch_rows > 0) {
        attempt_with(run, run->best->data, once);
    }
}

static void shrink_rows(shrinking *run) {
    const size_t row = run->best->data.rows > 0 ? run->row % run->best->data.rows : 0;
    if (attempt_rows(run, row, 1) || attempt_rows(run, row - 1, 2) || attempt_rows(run, row, 2)) {
        return;
    }
    for (size_t cut = run->best->data.rows / 2; cut > 0 && can_go_on(run);) {
        const size_t rows = run->best->data.rows;
        if (cut >= rows ||
            !(attempt_rows(run, 0, rows - cut) || attempt_rows(run, cut, rows - cut))) {
            cut /= 2;
        }
    }
}

/* Limits are powers of two, and trials of so many rows are slow, so only those are tried. */
static void shrink_launch_rows(shrinking *run) {
    problem fewer = *run->best;
    while (fewer.launch_rows > 2) {
        fewer.launch_rows = (uint64_t)1 << ilogb((double)(fewer.launch_rows - 1));
        if (fewer.launch_rows <= run->best->data.rows ||
            !attempt_with(run, run->best->data, fewer)) {
            return;
        }
    }
}

/* ---- Columns and parts ---- */

/* Copies all but `count` places from `first` on, of each tensor that no other axis has changed. */
static void copy_around(const batch *to, const batch *from, axis_id axis, size_t first,
                        size_t count) {
    batch part = *to;
    FOR_INPUTS(tensor, to) {
        const bool is_resized = batch_width(to, tensor) != batch_width(from, tensor);
        part.tensors[tensor] =
            is_resized && !tensor_has_axis(to->kind.op, tensor, axis) ? NULL : to->tensors[tensor];
    }
    if (count > 0) {
        batch_copy(&part, 0, from, 0, axis, first);
        batch_copy(&part, first, from, first + count, axis, from->size[axis] - first - count);
    }
}

static bool attempt_cut(shrinking *run, axis_id axis, size_t first, size_t count) {
    const batch *old = &run->best->data;
    const size_t extent = old->size[axis];
    if (count >= extent || first > extent - count) {
        return false;
    }
    problem next = *run->best;
    next.data = batch_sizes(old);
    /* A key head goes with its group of query heads. */
    const size_t group = axis == AXIS_KEY_HEADS ? old->heads / old->key_heads : 0;
    next.data.size[axis] -= count;
    next.data.heads -= count * group;
    const bool is_made = problem_excluded(&next) == NULL && batch_allocate_inputs(&next.data);
    if (is_made) {
        copy_around(&next.data, old, axis, first, count);
        copy_around(&next.data, old, AXIS_HEADS, first * group, count * group);
        stage_cut(&next.data, first, axis == AXIS_COLUMNS ? count : 0);
    }
    return try_problem(run, next, is_made);
}

/* Cuts of a power of two leave the other values at their offsets in smaller tiles. */
static void cut_down(shrinking *run, axis_id axis) {
    for (size_t count = (size_t)1 << 30; count > 0 && can_go_on(run);) {
        const size_t extent = run->best->data.size[axis];
        const bool is_cut =
            count < extent &&
            (attempt_cut(run, axis, extent - count, count) || attempt_cut(run, axis, 0, count) ||
             (extent > 2 * count && attempt_cut(run, axis, count, count)) ||
             (extent > 3 * count && attempt_cut(run, axis, extent - 2 * count, count)));
        count = is_cut ? count : count / 2;
    }
}

static void shrink_columns(shrinking *run) {
    cut_down(run, AXIS_KEY_HEADS);
    cut_down(run, AXIS_K);
    cut_down(run, AXIS_QUERIES);
    /* A kernel that serves a few widths has none at the distance of a cut. */
    const widths *served = &run->best->claim.columns;
    for (size_t i = 0; i < served->range_count; i++) {
        const size_t columns = run->best->data.columns;
        const size_t least =
            served->ranges[i].first +
            (served->multiple - served->ranges[i].first % served->multiple) % served->multiple;
        if (least > 0 && least < columns &&
            !attempt_cut(run, AXIS_COLUMNS, least, columns - least)) {
            attempt_cut(run, AXIS_COLUMNS, 0, columns - least);
        }
    }
    cut_down(run, AXIS_PARTS);
    cut_down(run, AXIS_COLUMNS);
    cut_down(run, AXIS_QUERIES);
}

/* ---- Values ---- */

/* Values `first` up to `end` of one of the best's inputs. */
static array stretch_of(const shrinking *run, tensor_id tensor, size_t first, size_t end) {
    return array_slice(batch_array(&run->best->data, tensor), first, end - first);
}

static bool is_even(array values) {
    return array_run(values, 0) == values.count;
}

static bool attempt_fill(shrinking *run, tensor_id tensor, size_t first, size_t end, double value) {
    const array old = stretch_of(run, tensor, first, end);
    const uint64_t bits = dtype_encode(old.format, value);
    if (array_bits(old, 0) == bits && is_even(old)) {
        return true;
    }
    problem next = *run->best;
    const bool is_made = batch_repeat(&next.data, &run->best->data, run->best->data.rows);
    if (is_made) {
        array_fill(array_slice(batch_array(&next.data, tensor), first, end - first), bits);
    }
    return try_problem(run, next, is_made);
}

/* Gives a stretch the input's plain value, or else one of its own values, rounded if it can be. */
static void simplify(shrinking *run, tensor_id tensor, size_t first, size_t end) {
    const operation *op = run->best->data.kind.op;
    const double own = batch_value(&run->best->data, tensor, first);
    if (attempt_fill(run, tensor, first, end, batch_plain(&run->best->data, tensor)) ||
        isnan(own)) {
        return;
    }
    if (is_even(stretch_of(run, tensor, first, end))) {
        attempt_fill(run, tensor, first, end, round(own) == 0 ? own : round(own));
    } else if (end - first > 4 && !attempt_fill(run, tensor, first, end, own) &&
               tensor == op->logits && own != -INFINITY) {
        attempt_fill(run, tensor, first, end, -INFINITY);
    }
}

static void shrink_tensor(shrinking *run, tensor_id tensor) {
    const batch *data = &run->best->data;
    const size_t count = batch_has(data, tensor) ? batch_array(data, tensor).count : 0;
    size_t stretch = 1;
    while (stretch < count) {
        stretch *= 2;
    }
    for (; stretch > 0 && count > 0; stretch /= 2) {
        for (size_t first = 0; first < count && can_go_on(run); first += stretch) {
            const size_t end = count - first < stretch ? count : first + stretch;
            /* Cutting into a long run of one value makes the row no plainer. */
            const size_t from = first / (2 * stretch) * (2 * stretch);
            const size_t to = count - from < 2 * stretch ? count : from + 2 * stretch;
            const bool was_even = to - from > stretch && is_even(stretch_of(run, tensor, from, to));
            if (!was_even && (to - from > stretch || stretch >= count)) {
                simplify(run, tensor, first, end);
            }
        }
    }
}

static void shrink_values(shrinking *run) {
    for (tensor_id tensor = run->best->data.kind.op->first_output; tensor-- > 0;) {
        shrink_tensor(run, tensor);
    }
}

static void shrink_placement(shrinking *run) {
    for (unsigned flag = 1; flag <= run->best->placement; flag *= 2) {
        problem plainer = *run->best;
        plainer.placement &= ~flag;
        if (plainer.placement != run->best->placement) {
            attempt_with(run, run->best->data, plainer);
        }
    }
}

/* On a long row, plain values make every later trial cheap. */
static void shrink_long_values(shrinking *run) {
    if (batch_width(&run->best->data, LEADING_INPUT) > 1 << 14 &&
        batch_queries(&run->best->data) == 0) {
        shrink_values(run);
    }
}

typedef void pass(shrinking *run);

static void run_passes(pass *const *passes, problem *input, const diagnosis *found,
                       const device_kernel *subject) {
    shrinking run = {.best = input,
                     .wanted = found,
                     .subject = subject,
                     .row = found->failure.row,
                     .pass_end = 1,
                     /* What a kernel has kept would make a smaller input seem to fail by itself. */
                     .has_ended = found->failure.kind == FAILURE_TIMEOUT ||
                                  strcmp(found->cause, "kept-state") == 0};
    if (input->chain_steps > 0) {
        attempt_with(&run, input->data, *input); /* to learn which call fails */
    }
    for (size_t i = 0; passes[i] != NULL; i++) {
        run.pass_end =
            run.trials + PASS_TRIALS < MOST_TRIALS ? run.trials + PASS_TRIALS : MOST_TRIALS;
        passes[i](&run);
    }
    batch_free(&run.call);
}

/* Many queries on many keys would leave a study only a few launches. */
static void shrink_large_attention(shrinking *run) {
    const batch *data = &run->best->data;
    if (batch_queries(data) > 0 && batch_input_width(data) * data->queries > 1 << 20) {
        cut_down(run, AXIS_KEY_HEADS);
        cut_down(run, AXIS_QUERIES);
    }
}

void shrink_launch_of(problem *input, const diagnosis *found, const device_kernel *subject) {
    static pass *const passes[] = {shrink_launch,          shrink_rows,
                                   shrink_launch_rows,     shrink_placement,
                                   shrink_large_attention, NULL};
    run_passes(passes, input, found, subject);
}

void shrink(problem *input, const diagnosis *found, const device_kernel *subject) {
    static pass *const passes[] = {
        shrink_long_values, shrink_columns, shrink_values,    shrink_columns,
        shrink_values,      shrink_rows,    shrink_placement, NULL};
    run_passes(passes, input, found, subject);
}
