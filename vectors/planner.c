#include "vectors/planner.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static size_t smaller(size_t left, size_t right) {
    return left < right ? left : right;
}

size_t planner_served_width(const planner *plan, size_t columns, bool upward) {
    const widths *served = plan->served;
    const size_t multiple = served->multiple;
    size_t below = 0, above = 0;
    for (size_t i = 0; i < served->range_count || i == 0; i++) {
        const size_t first = served->range_count == 0 ? 1 : served->ranges[i].first;
        const size_t last =
            served->range_count == 0 ? WIDEST_ROW : smaller(served->ranges[i].last, WIDEST_ROW);
        const size_t down = smaller(columns, last) / multiple * multiple;
        if (down >= first && down > below) {
            below = down;
        }
        const size_t from = first > columns ? first : columns;
        if (from <= last && multiple <= last) {
            const size_t up = (from + multiple - 1) / multiple * multiple;
            above = up <= last && (above == 0 || up < above) ? up : above;
        }
    }
    return below == 0 || (upward && above != 0) ? above : below;
}

size_t planner_ks(size_t ks[MOST_KS], const widths *served, size_t columns) {
    enum { EVERY_K_UP_TO = 16, LARGEST_K = 2049, MOST_COMPARISONS = 1 << 23 };
    const size_list list = served->ks.count > 0 ? served->ks : (size_list){1, {{1, 8}}};
    size_t count = 0, least = SIZE_MAX;
    const size_t most = smaller(smaller(columns, LARGEST_K), MOST_COMPARISONS / (columns + 1));
    for (size_t k = most; k > 0; k--) {
        const bool is_near_a_power =
            __builtin_popcountl(k - 1) <= 1 || (k & (k - 1)) == 0 || (k & (k + 1)) == 0;
        if (size_list_has(&list, k) &&
            (k <= EVERY_K_UP_TO || is_near_a_power || k == 50 || !size_list_has(&list, k - 1) ||
             !size_list_has(&list, k + 1))) {
            ks[count++] = k;
        }
    }
    for (size_t i = 0; i < list.count; i++) {
        least = smaller(least, list.ranges[i].first);
    }
    if (count == 0 && least <= columns) {
        ks[count++] = least;
    }
    return count;
}

/* Cases that leave k open take turns at its values. False if none fits the width. */
static bool choose_k(case_spec *spec, const widths *served) {
    size_t ks[MOST_KS];
    const size_t count = spec->k == 0 ? planner_ks(ks, served, spec->columns) : 0;
    random_stream turn = random_branch_text((random_stream){spec->columns}, spec->recipe->name);
    spec->k = count > 0 ? ks[random_below(&turn, count)] : spec->k;
    return spec->k > 0 && spec->k <= spec->columns;
}

size_t planner_rows_within(const planner *plan, const case_spec *spec, size_t elements,
                           size_t fewest) {
    const recipe *method = spec->recipe;
    const size_t length = spec->size[operation_axis(plan->op)];
    size_t useful = method->ample_rows;
    if (method->stops_a_row > 0 && length / method->stops_a_row >= useful) {
        useful = (length + method->stops_a_row - 1) / method->stops_a_row;
    }
    const size_t rows = smaller(elements / spec->parts / spec->columns, useful);
    return rows > fewest ? rows : fewest;
}

/* Such as softmax-bf16-spike-32x1025-strided, or merge_attention-f16-lone-16x3x64. */
static void name_case(case_spec *spec, const planner *plan) {
    char repeats[32] = "";
    if (spec->chain_steps > 0) {
        snprintf(repeats, sizeof repeats, "-chain%zu", spec->chain_steps);
    } else if (spec->launch_rows > 0) {
        snprintf(repeats, sizeof repeats, "-launch%" PRIu64, spec->launch_rows);
    } else if (spec->first_row > 0) {
        snprintf(repeats, sizeof repeats, "-from%zu", spec->first_row);
    }
    const int length = snprintf(spec->id, sizeof spec->id, "%s-%s-%s-%s%s%s%s%s%s%s%s",
                                plan->op->name, dtypes[plan->kind.format].name, spec->recipe->name,
                                operation_sizes(plan->op, spec->size, "x").text,
                                spec->omits_optional && spec->chain_steps == 0 ? "-first" : "",
                                repeats, spec->placement & PLACED_STRIDED ? "-strided" : "",
                                spec->placement & PLACED_UNALIGNED ? "-unaligned" : "",
                                spec->placement & PLACED_IN_PLACE ? "-inplace" : "",
                                spec->placement & PLACED_PADDED ? "-padded" : "",
                                spec->placement & PLACED_REUSED ? "-reused" : "");
    if (length >= CASE_ID_SIZE) {
        abort(); /* no width up to WIDEST_ROW makes one so long */
    }
}

static bool differ_only_in_rows(const case_spec *left, const case_spec *right) {
    return left->recipe == right->recipe && left->columns == right->columns &&
           left->parts == right->parts && left->heads == right->heads &&
           left->key_heads == right->key_heads && left->queries == right->queries &&
           left->dim == right->dim && left->k == right->k &&
           left->omits_optional == right->omits_optional && left->placement == right->placement &&
           left->chain_steps == right->chain_steps && left->launch_rows == right->launch_rows &&
           left->first_row == right->first_row;
}

/* A case with fewer rows is the start of one with more, so it can be left out if it is `spare`. */
static void append(planner *plan, case_spec spec, bool spare) {
    case_list *list = &plan->list;
    if (operation_has(plan->op, OP_SELECTS) && !choose_k(&spec, plan->served)) {
        return;
    }
    for (size_t i = 0; i < list->count; i++) {
        const case_spec *listed = &list->cases[i];
        if (differ_only_in_rows(listed, &spec) &&
            (listed->rows == spec.rows || (spare && listed->rows > spec.rows))) {
            return;
        }
    }
    if (list->count == plan->capacity) {
        const size_t capacity = 2 * plan->capacity + 64;
        case_spec *grown = reallocarray(list->cases, capacity, sizeof *grown);
        if (grown == NULL) {
            plan->out_of_memory = true;
            return;
        }
        list->cases = grown;
        plan->capacity = capacity;
    }
    name_case(&spec, plan);
    list->cases[list->count++] = spec;
}

/* It keeps about its number of elements, but not at the cost of a variant that it had. */
static void add_at_served_width(planner *plan, case_spec spec) {
    const size_t elements = spec.rows * spec.parts * spec.columns;
    const bool short_of_a_power_of_two = (spec.columns & (spec.columns + 1)) == 0;
    spec.columns = planner_served_width(plan, spec.columns, !short_of_a_power_of_two);
    if (spec.columns == 0 || spec.columns < spec.chain_steps) {
        return;
    }
    spec.parts = smaller(spec.parts, WIDEST_ROW / spec.columns);
    if (spec.rows > 0) {
        const bool brief = plan->suite == SUITE_SMOKE || spec.placement != 0;
        const size_t wanted = brief ? 3 : spec.recipe->least_rows;
        const size_t fit = MOST_CASE_ELEMENTS / spec.parts / spec.columns;
        const size_t fewest = smaller(smaller(spec.rows, wanted), fit > 0 ? fit : 1);
        spec.rows = planner_rows_within(plan, &spec, elements, fewest);
    }
    append(plan, spec, true);
}

void planner_add_here(planner *plan, case_spec spec) {
    append(plan, spec, false);
}

void planner_add(planner *plan, case_spec spec) {
    planner_add_here(plan, spec);
    if (!widths_contain(plan->served, spec.columns) && spec.launch_rows == 0) {
        add_at_served_width(plan, spec);
    }
}
