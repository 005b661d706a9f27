#include "harness/diagnose/study/fresh.h"

#include "harness/diagnose/study/changes.h"
#include "vectors/stage.h"

/* Sizes in which no two formulas agree by chance. */
static batch roomy_sizes(const lab *on) {
    static const size_t least[AXIS_COUNT] = {[AXIS_PARTS] = 5, [AXIS_COLUMNS] = 19, [AXIS_K] = 4};
    problem roomy = *on->base;
    roomy.data = batch_sizes(&on->row);
    for (axis_id axis = 0; axis < AXIS_COUNT; axis++) {
        const size_t unit = axis == AXIS_COLUMNS ? on->base->claim.columns.multiple : 1;
        if (operation_has_axis(on->row.kind.op, axis) && roomy.data.size[axis] < least[axis]) {
            roomy.data.size[axis] = (least[axis] + unit - 1) / unit * unit;
        }
    }
    const batch sizes = roomy.data;
    roomy.data.rows = on->base->data.rows;
    return problem_excluded(&roomy) == NULL ? sizes : batch_sizes(&on->row);
}

static bool draw_row(batch *row, const lab *on, freshness how, size_t seed) {
    if (how == NEARBY) {
        const batch inputs = batch_inputs(&on->row);
        if (!batch_repeat(row, &inputs, 1)) {
            return false;
        }
        change_jitter(row, (double)seed);
        change_scatter(row, (double)seed);
        return true;
    }
    *row = how == NOISE_OF_ITS_SIZE ? batch_sizes(&on->row) : roomy_sizes(on);
    if (!batch_allocate_inputs(row)) {
        return false;
    }
    FOR_INPUTS(tensor, row) {
        change_plain(row, tensor);
        const bool hides = signature_format(&row->kind, tensor) == FORMAT_BOOL ||
                           row->kind.op->tensors[tensor].plain == INFINITY;
        /* An input that others are derived from must vary, though it is a term. */
        const bool is_source =
            row->kind.op->derive != NULL && row->kind.op->tensors[tensor].axes != 0;
        if (!hides &&
            (how != PLAIN_NOISE || !row->kind.op->tensors[tensor].is_declared || is_source)) {
            change_redraw(row, tensor, seed);
        }
    }
    if (lab_carries_logits(row) && row->columns > 64) { /* or else its maximum would never vary */
        change_level(row, 2 - 0.7 * (double)(seed % 5));
    }
    const array q = batch_array(row, LEADING_INPUT);
    for (size_t i = 0; batch_queries(row) > 0 && i < q.count; i++) { /* so that every key counts */
        array_set(q, i, array_value(q, i) / sqrt(2.0 * (double)row->dim));
    }
    return true;
}

bool fresh_draw(batch *row, lab *on, freshness how, size_t seed) {
    const bool is_drawn = draw_row(row, on, how, seed);
    on->is_short_of_memory |= !is_drawn;
    return is_drawn;
}

observation fresh_observe(lab *on, freshness how, size_t seed) {
    const batch roomy = roomy_sizes(on);
    if ((how == NOISE && signature_terms(&roomy.kind) == 0) ||
        (how == NOISE_OF_ITS_SIZE && memcmp(roomy.size, on->row.size, sizeof roomy.size) == 0)) {
        return (observation){0};
    }
    batch row;
    const observation seen =
        fresh_draw(&row, on, how, seed) ? lab_observe(on, &row) : (observation){0};
    batch_free(&row);
    return seen;
}
