/* The launches in which a failure holds: their placement and sizes, bisected to the edge. */
#include "harness/diagnose/study/lab.h"

#include "harness/base/fields.h"
#include "harness/diagnose/study/changes.h"
#include "vectors/stage.h"
#include "vectors/suite.h"

#include <stdlib.h>

enum { WIDEST = 1 << 17, MOST_PARTS = 1024, LARGEST_TILE = 4096 };

static void undo_placements(lab *on) {
    static const char *const needs[] = {
        "gaps between the rows", "tensors that start off a 16-byte boundary",
        "the results to overwrite the inputs", "garbage after the last column",
        "earlier calls at the same addresses"};
    for (size_t i = 0; placement_names[i] != NULL; i++) {
        if (on->base->placement >> i & 1U) {
            problem next = lab_copy(on);
            next.placement &= ~(1U << i);
            if (lab_try(on, next, NULL) == PASSES) {
                lab_note(on, "holds", "It needs %s.", needs[i]);
            }
        }
    }
    if (!(on->base->placement & PLACED_IN_PLACE) && on->base->claim.in_place) {
        problem next = lab_copy(on);
        next.placement |= PLACED_IN_PLACE;
        if (lab_try(on, next, NULL) == PASSES) {
            lab_note(on, "holds", "It passes in place.");
        }
    }
    if (on->base->chain_steps > 0) {
        lab_note(on, "holds", "It shows over a chain of %zu calls.", on->base->chain_steps);
    }
}

/* Cutting an axis may cut the failure out of the input, so noise must pass there as well. */
static bool passes_at(lab *on, axis_id axis, size_t size) {
    problem noisy = lab_resized(on, on->base, axis, size);
    if (noisy.data.rows > 0) {
        change_noise(&noisy.data, 1);
    }
    return lab_try(on, noisy, NULL) == PASSES &&
           lab_try(on, lab_resized(on, on->base, axis, size), NULL) == PASSES;
}

static void simplify_heads(lab *on, bool is_common) {
    const batch *data = &on->base->data;
    const struct {
        axis_id axis;
        size_t size;
        const char *words;
    } sizes[] = {{AXIS_K, 1, "k is 1"},
                 {AXIS_QUERIES, data->columns <= 512 ? data->columns : data->queries,
                  "there are as many queries as keys"},
                 {AXIS_QUERIES, 1, "there is one query"},
                 {AXIS_KEY_HEADS, data->heads, "each head has its own keys"},
                 {AXIS_COLUMNS, operation_has(data->kind.op, OP_PARTS) ? 128 : data->columns,
                  "a part has 128 columns"},
                 {AXIS_DIM, 64, "the head size is 64"},
                 {AXIS_DIM, 128, "the head size is 128"}};
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
        if (operation_has_axis(data->kind.op, sizes[i].axis) &&
            data->size[sizes[i].axis] != sizes[i].size && (is_common || sizes[i].axis == AXIS_K) &&
            passes_at(on, sizes[i].axis, sizes[i].size)) {
            lab_note(on, "holds", "That input passes if %s.", sizes[i].words);
        }
    }
}

/* The suite's own cases of that recipe for a kernel that serves this width alone. */
static outcome try_recipe(lab *on, size_t columns) {
    widths served = on->base->claim.columns;
    served.range_count = 1;
    served.ranges[0] = (size_range){columns, columns};
    served.edge_count = 0;
    case_list list;
    outcome result = PASSES;
    if (suite_list(&list, SUITE_STANDARD, &on->base->claim.kind, &served) != NULL) {
        return UNTRIED;
    }
    for (size_t i = 0, tried = 0; i < list.count && result == PASSES && tried < 2; i++) {
        const case_spec *spec = &list.cases[i];
        if (spec->columns != columns || spec->recipe != on->spec->recipe || spec->placement != 0 ||
            spec->launch_rows > 0 || spec->chain_steps > 0) {
            continue;
        }
        problem next = problem_of_case(&on->base->claim, spec, on->base->seed);
        next.placement = on->base->placement;
        next.is_launched_once = true;
        const bool is_made =
            on->budget > 0 && case_generate(&next.data, spec, &next.claim.kind, next.seed) == NULL;
        next.data.rows = is_made ? next.data.rows : 0;
        result = lab_try(on, next, NULL);
        tried++;
    }
    free(list.cases);
    return result;
}

/* A size counts in steps of what the kernel serves. */
static outcome try_size(lab *on, int64_t steps, void *context) {
    const axis_id axis = operation_axis(on->row.kind.op);
    const size_t size = (size_t)steps * *(const size_t *)context;
    const outcome result = lab_try(on, lab_resized(on, on->base, axis, size), NULL);
    const bool has_recipe = on->spec != NULL && axis == AXIS_COLUMNS && on->base->launch_rows == 0;
    return result == PASSES && has_recipe ? try_recipe(on, size) : result;
}

static void bisect_size(lab *on) {
    const axis_id axis = operation_axis(on->row.kind.op);
    size_t unit = lab_unit(on, axis);
    const int64_t start = (int64_t)(on->base->data.size[axis] / unit);
    int64_t passing = 0, failing = start;
    const outcome below = start > 1 ? try_size(on, start - 1, &unit) : UNTRIED;
    if (below == PASSES ||
        (below == FAILS && lab_bisect(on, &passing, &failing, try_size, &unit))) {
        lab_put(on, "wrong_from", count_to_json((uint64_t)failing * unit));
        lab_put(on, "right_up_to", count_to_json((uint64_t)(failing - 1) * unit));
    }
    const int64_t limit = (axis == AXIS_COLUMNS ? WIDEST : MOST_PARTS) / (int64_t)unit;
    outcome above = FAILS;
    for (passing = start; above == FAILS && (passing < limit || passing == start);) {
        failing = passing;
        passing = passing == start && start > limit ? start + start / 4 : 2 * passing + 1;
        above = try_size(on, passing, &unit);
    }
    if (above == PASSES && lab_bisect(on, &passing, &failing, try_size, &unit)) {
        lab_put(on, "wrong_up_to", count_to_json((uint64_t)failing * unit));
    }
    lab_put(on, "widest_wrong",
            count_to_json((uint64_t)(above == FAILS ? passing : failing) * unit));
}

/* The least tile at whose multiples it passes, while it fails beyond them. */
static void find_multiple(lab *on) {
    const size_t start = on->base->data.size[operation_axis(on->row.kind.op)];
    size_t one = 1;
    for (size_t tile = 2; tile <= LARGEST_TILE; tile *= 2) {
        const size_t next = (start / tile + 1 + start / tile % 2) * tile; /* an odd multiple */
        if (start % tile != 0 && try_size(on, (int64_t)next, &one) == PASSES &&
            try_size(on, (int64_t)(next + tile), &one) == PASSES &&
            try_size(on, (int64_t)(next + tile + start % tile), &one) == FAILS) {
            /* The first multiples may all be powers of two. */
            if (try_size(on, (int64_t)(next + 2 * tile), &one) == FAILS) {
                lab_note(on, "holds", "It passes at %s and %s, and fails at %s.",
                         lab_number(next).text, lab_number(next + tile).text,
                         lab_number(next + 2 * tile).text);
                return;
            }
            lab_put(on, "right_at_multiples_of", count_to_json(tile));
            /* Padding acts like a start that is too high, but only where there is some. */
            on->is_refuted[CAUSE_ARGMAX_START] = on->is_refuted[CAUSE_FINITE_START] = true;
            return;
        }
    }
}

/* One query of noise, if that fails too, leaves the budget for many more keys. */
static void measure_sizes(lab *on, bool is_common, double budget) {
    const problem *base = on->base;
    const case_spec *spec = on->spec;
    problem single = {0};
    on->budget = budget / 2;
    if (is_common && batch_queries(&base->data) > 0) {
        single = lab_resized(on, base, AXIS_QUERIES, 1);
    }
    if (single.data.rows > 0) {
        change_noise(&single.data, 1);
        if (lab_try(on, lab_resized(on, &single, AXIS_QUERIES, 1), NULL) == FAILS) {
            on->base = &single;
            on->spec = NULL;
        }
    }
    find_multiple(on);
    on->budget = budget;
    bisect_size(on);
    on->base = base;
    on->spec = spec;
    batch_free(&single.data);
}

void extent_measure(lab *on, tally *fresh) {
    const double budget = on->budget;
    undo_placements(on);
    company_measure(on, fresh);
    simplify_heads(on, fresh->is_common);
    measure_sizes(on, fresh->is_common, budget);
}
