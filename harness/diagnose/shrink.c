#include "harness/diagnose/shrink.h"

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
    specimen *best;
    const diagnosis *wanted;
    const device_kernel *subject;
    batch call; /* of the best's failure, with its row */
    size_t row;
    int trials, pass_end;
    double values;
    bool has_ended;
} shrinking;

static size_t row_size(const batch *data) {
    return data->columns * data->parts;
}

static double launched_values(const shrinking *run, const specimen *input) {
    const uint64_t rows = trial_rows(&input->spec, input->inputs.rows, run->subject->claim);
    return (double)rows * (double)(row_size(&input->inputs) + 64);
}

static bool can_go_on(const shrinking *run) {
    return !run->has_ended && run->trials < run->pass_end &&
           (run->trials < FEWEST_TRIALS || run->values < MOST_VALUES);
}

static slot_id logits_of(const batch *data) {
    if (data->kind.op == OP_MERGE) {
        return SLOT_MAX_IN;
    }
    return data->kind.op == OP_MERGE_ATTENTION ? SLOT_LSE_IN : SLOT_X;
}

static void charge(shrinking *run, const specimen *next, const trial_result *tried) {
    const failure *wrong = &tried->found.first_failure;
    const bool fails = tried->found.failed_rows > 0;
    const bool crashes = wrong->kind == FAILURE_CRASH || wrong->kind == FAILURE_DEVICE_ERROR;
    run->trials += fails && crashes ? CRASH_TRIALS : 1;
    run->values += launched_values(run, next);
    run->has_ended = fails && wrong->kind == FAILURE_TIMEOUT;
    if (fails && wrong->has_values && !operations[next->inputs.kind.op].y_is_index) {
        const batch row = batch_rows(&tried->evidence, tried->evidence_row, 1);
        const slot_id slot = logits_of(&row);
        const size_t count = batch_width(&row, slot);
        for (size_t i = 0; i < count; i += run_length(row.bits[slot], i, count)) {
            run->values += REFERENCE_COST;
        }
    }
}

/* Takes over `next`, which is_made or else incomplete. True if it became the best. */
static bool try_specimen(shrinking *run, specimen next, bool is_made) {
    trial_result tried = {0};
    bool is_kept = false;
    if (is_made && can_go_on(run) && specimen_excluded(&next, run->subject->claim) == NULL) {
        diagnosis found;
        reason unasked;
        const bool judged =
            specimen_try(&tried, &found, &next, run->subject, &unasked) == TRIAL_JUDGED;
        charge(run, &next, &tried);
        run->has_ended = run->has_ended || !judged;
        /* Where the cause is unknown, the kind of failure is all there is to keep. */
        is_kept = judged && tried.found.failed_rows > 0 &&
                  strcmp(found.cause, run->wanted->cause) == 0 &&
                  (found.failure.kind == run->wanted->failure.kind ||
                   strcmp(found.cause, "unknown") != 0);
    }
    if (is_kept) {
        const specimen old = *run->best;
        const batch old_call = run->call;
        *run->best = next;
        run->call = tried.evidence;
        run->row = tried.evidence_row;
        next = old;
        tried.evidence = old_call;
    }
    batch_free(&next.inputs);
    trial_result_free(&tried);
    return is_kept;
}

/* Tries the best with a copy of `rows` for its inputs, and `spec` for its launch. */
static bool attempt_with(shrinking *run, batch rows, case_spec spec) {
    specimen next = {.spec = spec, .seed = run->best->seed};
    rows = batch_inputs(&rows);
    const bool is_made = batch_repeat(&next.inputs, &rows, rows.rows);
    return try_specimen(run, next, is_made);
}

/* ---- Rows ---- */

static bool attempt_rows(shrinking *run, size_t first, size_t count) {
    const batch *all = &run->best->inputs;
    return count < all->rows && first < all->rows && count <= all->rows - first &&
           attempt_with(run, batch_rows(all, first, count), run->best->spec);
}

static void shrink_launch(shrinking *run) {
    case_spec once = run->best->spec;
    once.chain_steps = 0;
    once.launch_rows = 0;
    if (run->best->spec.chain_steps > 0 && run->call.rows > 0) {
        attempt_with(run, run->call, once);
    } else if (run->best->spec.launch_rows > 0) {
        attempt_with(run, run->best->inputs, once);
    }
}

static void shrink_rows(shrinking *run) {
    const size_t row = run->best->inputs.rows > 0 ? run->row % run->best->inputs.rows : 0;
    if (attempt_rows(run, row, 1) || attempt_rows(run, row - 1, 2) || attempt_rows(run, row, 2)) {
        return;
    }
    for (size_t cut = run->best->inputs.rows / 2; cut > 0 && can_go_on(run);) {
        const size_t rows = run->best->inputs.rows;
        if (cut >= rows ||
            !(attempt_rows(run, 0, rows - cut) || attempt_rows(run, cut, rows - cut))) {
            cut /= 2;
        }
    }
}

/* Limits are powers of two, and trials of so many rows are dear, so only those are tried. */
static void shrink_launch_rows(shrinking *run) {
    case_spec fewer = run->best->spec;
    while (fewer.launch_rows > 2) {
        fewer.launch_rows = (uint64_t)1 << ilogb((double)(fewer.launch_rows - 1));
        if (fewer.launch_rows <= run->best->inputs.rows ||
            !attempt_with(run, run->best->inputs, fewer)) {
            return;
        }
    }
}

/* ---- Columns and parts ---- */

static size_t extent_of(const batch *data, bool of_parts) {
    return of_parts ? data->parts : data->columns;
}

static bool attempt_cut(shrinking *run, bool of_parts, size_t first, size_t count) {
    const batch *old = &run->best->inputs;
    const size_t extent = extent_of(old, of_parts);
    if (count >= extent || first > extent - count) {
        return false;
    }
    specimen next = *run->best;
    memset(next.inputs.bits, 0, sizeof next.inputs.bits);
    *(of_parts ? &next.inputs.parts : &next.inputs.columns) -= count;
    const bool is_made = specimen_excluded(&next, run->subject->claim) == NULL &&
                         batch_allocate_inputs(&next.inputs);
    for (slot_id slot = 0; is_made && slot < SLOT_FIRST_OUTPUT; slot++) {
        const size_t width = batch_width(old, slot);
        const bool is_cut = width != batch_width(&next.inputs, slot);
        const size_t pitch = of_parts ? width / extent : 1; /* values from one to the next */
        for (size_t from = 0, to = 0; from < old->rows * width; from++) {
            if (!is_cut || from / pitch % extent - first >= count) {
                next.inputs.bits[slot][to++] = old->bits[slot][from];
            }
        }
    }
    return try_specimen(run, next, is_made);
}

/* Cuts of a power of two leave the other values at their offsets in smaller tiles. */
static void cut_down(shrinking *run, bool of_parts) {
    for (size_t count = (size_t)1 << 30; count > 0 && can_go_on(run);) {
        const size_t extent = extent_of(&run->best->inputs, of_parts);
        const bool is_cut =
            count < extent &&
            (attempt_cut(run, of_parts, extent - count, count) ||
             attempt_cut(run, of_parts, 0, count) ||
             (extent > 2 * count && attempt_cut(run, of_parts, count, count)) ||
             (extent > 3 * count && attempt_cut(run, of_parts, extent - 2 * count, count)));
        count = is_cut ? count : count / 2;
    }
}

static void shrink_columns(shrinking *run) {
    /* A kernel that serves a few widths has none at the distance of a cut. */
    const widths *served = &run->subject->claim->columns;
    for (size_t i = 0; i < served->range_count; i++) {
        const size_t columns = run->best->inputs.columns;
        const size_t least =
            served->ranges[i].first +
            (served->multiple - served->ranges[i].first % served->multiple) % served->multiple;
        if (least > 0 && least < columns && !attempt_cut(run, false, least, columns - least)) {
            attempt_cut(run, false, 0, columns - least);
        }
    }
    cut_down(run, true);
    cut_down(run, false);
}

/* ---- Values ---- */

static bool attempt_fill(shrinking *run, slot_id slot, size_t first, size_t end, double value) {
    const batch *old = &run->best->inputs;
    const uint32_t bits = dtype_encode(signature_format(&old->kind, slot), value);
    if (old->bits[slot][first] == bits && run_length(old->bits[slot], first, end) == end - first) {
        return true;
    }
    specimen next = *run->best;
    const bool is_made = batch_repeat(&next.inputs, old, old->rows);
    for (size_t i = first; is_made && i < end; i++) {
        next.inputs.bits[slot][i] = bits;
    }
    return try_specimen(run, next, is_made);
}

/* Makes a stretch plain: 0, or for a sum 1; or else one of its own values, rounded if it can be. */
static void simplify(shrinking *run, slot_id slot, size_t first, size_t end) {
    const batch *data = &run->best->inputs;
    const double own = dtype_decode(signature_format(&data->kind, slot), data->bits[slot][first]);
    const bool is_even = run_length(data->bits[slot], first, end) == end - first;
    if (attempt_fill(run, slot, first, end, slot == SLOT_SUM_IN ? 1 : 0) || isnan(own)) {
        return;
    }
    if (is_even) {
        attempt_fill(run, slot, first, end, round(own) == 0 ? own : round(own));
    } else if (end - first > 4 && !attempt_fill(run, slot, first, end, own) &&
               slot == logits_of(data) && own != -INFINITY) {
        attempt_fill(run, slot, first, end, -INFINITY);
    }
}

static void shrink_tensor(shrinking *run, slot_id slot) {
    const batch *data = &run->best->inputs;
    const size_t count = data->rows * batch_width(data, slot);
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
            const bool was_even =
                to - from > stretch && run_length(data->bits[slot], from, to) == to - from;
            if (!was_even && (to - from > stretch || stretch >= count)) {
                simplify(run, slot, first, end);
            }
        }
    }
}

static void shrink_values(shrinking *run) {
    for (slot_id slot = SLOT_FIRST_OUTPUT; slot-- > 0;) {
        shrink_tensor(run, slot);
    }
}

static void shrink_placement(shrinking *run) {
    for (unsigned flag = 1; flag <= run->best->spec.placement; flag *= 2) {
        case_spec plainer = run->best->spec;
        plainer.placement &= ~flag;
        if (plainer.placement != run->best->spec.placement) {
            attempt_with(run, run->best->inputs, plainer);
        }
    }
}

/* On a long row, plain values make every later trial cheap. */
static void shrink_long_values(shrinking *run) {
    if (row_size(&run->best->inputs) > 1 << 14) {
        shrink_values(run);
    }
}

void shrink(specimen *input, const diagnosis *found, const device_kernel *subject) {
    static void (*const passes[])(shrinking *) = {
        shrink_launch,      shrink_rows,    shrink_launch_rows, shrink_placement,
        shrink_long_values, shrink_columns, shrink_values,      shrink_columns,
        shrink_values,      shrink_rows,    shrink_placement};
    shrinking run = {.best = input,
                     .wanted = found,
                     .subject = subject,
                     .row = found->failure.row,
                     .pass_end = 1,
                     .has_ended = found->failure.kind == FAILURE_TIMEOUT};
    if (input->spec.chain_steps > 0) {
        attempt_with(&run, input->inputs, input->spec); /* to learn which call fails */
    }
    for (size_t i = 0; i < sizeof passes / sizeof *passes; i++) {
        run.pass_end =
            run.trials + PASS_TRIALS < MOST_TRIALS ? run.trials + PASS_TRIALS : MOST_TRIALS;
        passes[i](&run);
    }
    batch_free(&run.call);
}
