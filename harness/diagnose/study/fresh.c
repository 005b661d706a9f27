#include "harness/diagnose/study/fresh.h"

#include "harness/diagnose/study/changes.h"
#include "vectors/stage.h"

/* Sizes in which no two formulas agree by chance. */
static batch roomy_sizes(const lab *on) {
    static const size_t least[AXIS_COUNT] = {[AXIS_PARTS] = 5, [AXIS_COLUMNS] = 19, [AXIS_K] = 4};
    problem roomy = *on->base;
    roomy.data = batch_sizes(&on->row);
    for (axis_id axis = 0; axis < AXIS_COUNT; axis++) {
        const size_t unit = lab_unit(on, axis);
        if (operation_has_axis(on->row.kind.op, axis) && roomy.data.size[axis] < least[axis]) {
            roomy.data.size[axis] = (least[axis] + unit - 1) / unit * unit;
        }
    }
    const batch sizes = roomy.data;
    roomy.data.rows = on->base->data.rows;
    return problem_excluded(&roomy) == NULL ? sizes : batch_sizes(&on->row);
}

static void draw_noise(const batch *data, freshness how, size_t seed) {
    FOR_INPUTS(tensor, data) {
        const tensor_spec *spec = &data->kind.op->tensors[tensor];
        change_plain(data, tensor);
        const bool hides =
            signature_format(&data->kind, tensor) == FORMAT_BOOL || spec->plain == INFINITY;
        /* An input that others are derived from must vary, though it is a term. */
        const bool is_source = data->kind.op->derive != NULL && spec->axes != 0;
        if (!hides && (how != PLAIN_NOISE || !spec->is_declared || is_source)) {
            change_redraw(data, tensor, seed);
        }
    }
    if (lab_carries_logits(data) && data->columns > 64) { /* or else its maximum would never vary */
        change_level(data, 2 - 0.7 * (double)(seed % 5));
    }
    const array q = batch_array(data, LEADING_INPUT);
    for (size_t i = 0; batch_queries(data) > 0 && i < q.count; i++) { /* so that every key counts */
        array_set(q, i, array_value(q, i) / sqrt(2.0 * (double)data->dim));
    }
}

problem fresh_problem(lab *on, size_t size, size_t seed) {
    problem next = lab_resized(on, on->base, operation_axis(on->base->data.kind.op), size);
    if (next.data.rows > 0) {
        draw_noise(&next.data, NOISE, seed);
        lab_derive(&next.data);
    }
    return next;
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
    draw_noise(row, how, seed);
    return true;
}

bool fresh_draw(batch *row, lab *on, freshness how, size_t seed) {
    const bool is_drawn = draw_row(row, on, how, seed);
    on->is_short_of_memory |= !is_drawn;
    return is_drawn;
}

observation fresh_observe(lab *on, freshness how, size_t seed, batch *neighbour) {
    const batch roomy = roomy_sizes(on);
    if ((how == NOISE && signature_terms(&roomy.kind) == 0) ||
        (how == NOISE_OF_ITS_SIZE && memcmp(roomy.size, on->row.size, sizeof roomy.size) == 0)) {
        return (observation){0};
    }
    batch row;
    observation seen = {0};
    if (fresh_draw(&row, on, how, seed)) {
        const bool is_beside = neighbour != NULL && fresh_draw(neighbour, on, how, seed + 99);
        FOR_INPUTS(shared, &row) {
            if (is_beside && !tensor_has_axis(row.kind.op, shared, AXIS_ROWS)) {
                const array from = batch_array(&row, shared);
                memcpy(neighbour->tensors[shared], from.data, array_bytes(from));
            }
        }
        if (is_beside) {
            lab_derive(neighbour);
        }
        seen = lab_observe_beside(on, &row, is_beside ? neighbour : &row);
    }
    batch_free(&row);
    return seen;
}

observation fresh_observe_with(lab *on, const batch *row, tensor_id input, size_t seed) {
    const batch inputs = batch_inputs(row);
    batch other;
    observation seen = {0};
    if (batch_repeat(&other, &inputs, 1)) {
        change_redraw(&other, input, seed);
        seen = lab_observe(on, &other);
    } else {
        on->is_short_of_memory = true;
    }
    batch_free(&other);
    return seen;
}
