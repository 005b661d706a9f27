#include "harness/suite/worklist.h"

#include "harness/base/text.h"
#include "harness/run/trial.h"

#include <stdlib.h>
#include <string.h>

/* A row costs about as much as this many elements, and a launch as much as four rows. */
enum { ROW_COST = 200 };
/* Outside `huge`, a case that a kernel's own limits blow up beyond this is left out. */
static const double MOST_ELEMENTS = 0x1p27;

static const char *exclusion(const problem *posed, suite_id suite) {
    const char *limit = problem_excluded(posed);
    if (limit != NULL || !trial_repeats_on_device(posed)) {
        return limit;
    }
    const bool is_too_large = suite != SUITE_HUGE && problem_elements(posed) > MOST_ELEMENTS;
    return is_too_large || posed->claim.nz_layout || posed->chain_steps > 0 ? "size" : NULL;
}

typedef struct {
    worklist_item *items;
    size_t count;
} item_list;

/* The first kernel that gets the same inputs as the last, and has the same answers to them. */
static uint64_t question_of(const run_result *result) {
    const signature *kind = &result->kernels[result->kernel_count - 1].claim.kind;
    size_t first = 0;
    while (!signature_asks_the_same(&result->kernels[first].claim.kind, kind)) {
        first++;
    }
    return (operation_index(kind->op) * DTYPE_COUNT + kind->format) << 32 | first;
}

static bool add_kernel(item_list *list, run_result *result, const target_description *described,
                       size_t in_target, const selection *chosen, reason *why) {
    contract claim = described->kernels[in_target].claim;
    case_list cases = {0};
    bool added = contract_parse(&claim, chosen->declares, why) &&
                 reason_take(why, suite_list(&cases, chosen->suite, &claim.kind, &claim.columns)) &&
                 run_result_add(result, described->kernels[in_target].name, &claim, cases.count,
                                why) != NULL;
    worklist_item *items =
        added ? reallocarray(list->items, list->count + cases.count + 1, sizeof *items) : NULL;
    added = added && (items != NULL || reason_no_memory(why));
    const uint64_t question = added ? question_of(result) : 0;
    for (size_t i = 0; added && i < cases.count; i++) {
        if (text_matches(chosen->case_glob, cases.cases[i].id)) {
            items[list->count++] = (worklist_item){cases.cases[i], result->kernel_count - 1,
                                                   in_target, NULL, question};
        }
    }
    list->items = added ? items : list->items;
    free(cases.cases);
    return added;
}

static bool add_kernels(item_list *list, run_result *result, const target_description *described,
                        const selection *chosen, reason *why) {
    bool added = true;
    for (size_t i = 0; added && i < described->kernel_count; i++) {
        const target_kernel *kernel = &described->kernels[i];
        added = selection_takes(chosen, kernel->name, &kernel->claim.kind)
                    ? add_kernel(list, result, described, i, chosen, why)
                    : (result->filtered_kernels[result->filtered_count++] = strdup(kernel->name)) !=
                              NULL ||
                          reason_no_memory(why);
    }
    return added;
}

static int compare_sizes(uint64_t left, uint64_t right) {
    return (left > right) - (left < right);
}

/* Zero if the items belong to one unit. */
static int compare_inputs(const worklist_item *left, const worklist_item *right) {
    int order = compare_sizes(left->inputs, right->inputs);
    order = order != 0 ? order : compare_sizes(left->spec.columns, right->spec.columns);
    return order != 0 ? order : strcmp(left->spec.id, right->spec.id);
}

static int compare_items(const void *left, const void *right) {
    const worklist_item *one = left;
    const worklist_item *other = right;
    const int order = compare_inputs(one, other);
    return order != 0 ? order : compare_sizes(one->kernel, other->kernel);
}

static int compare_places(const void *left, const void *right) {
    const worklist_unit *one = left;
    const worklist_unit *other = right;
    return (one->items > other->items) - (one->items < other->items);
}

static int compare_costs(const void *left, const void *right) {
    const int order =
        compare_sizes(((const worklist_unit *)right)->cost, ((const worklist_unit *)left)->cost);
    return order != 0 ? order : compare_places(left, right);
}

static void gather_units(worklist *work, size_t item_count, const run_result *result,
                         suite_id suite) {
    for (size_t i = 0; i < item_count; i++) {
        worklist_item *item = &work->items[i];
        if (i == 0 || compare_inputs(item - 1, item) != 0) {
            work->units[work->unit_count++] = (worklist_unit){item, 0, 1};
        }
        worklist_unit *unit = &work->units[work->unit_count - 1];
        const problem posed = problem_of_case(&result->kernels[item->kernel].claim, &item->spec, 0);
        unit->count++;
        if (exclusion(&posed, suite) == NULL) {
            unit->cost +=
                (uint64_t)problem_elements(&posed) + ROW_COST * (4 + problem_rows(&posed));
        }
    }
}

/* Assigns the units, the costliest first, each to the shard that has least so far. */
static bool keep_shard(worklist *work, size_t shard, size_t shard_count) {
    const size_t shards = shard_count < work->unit_count ? shard_count : work->unit_count;
    uint64_t *loads = calloc(shards + 1, sizeof *loads);
    if (loads == NULL) {
        return false;
    }
    qsort(work->units, work->unit_count, sizeof *work->units, compare_costs);
    size_t kept = 0;
    for (size_t i = 0; i < work->unit_count; i++) {
        size_t least = 0;
        for (size_t other = 1; other < shards; other++) {
            least = loads[other] < loads[least] ? other : least;
        }
        loads[least] += work->units[i].cost;
        if (least + 1 == shard) {
            work->cost += work->units[i].cost;
            work->units[kept++] = work->units[i];
        }
    }
    work->unit_count = kept;
    qsort(work->units, work->unit_count, sizeof *work->units, compare_places);
    free(loads);
    return true;
}

static void add_results(const worklist *work, run_result *result, suite_id suite) {
    for (size_t u = 0; u < work->unit_count; u++) {
        for (size_t i = 0; i < work->units[u].count; i++) {
            worklist_item *item = &work->units[u].items[i];
            kernel_result *kernel = &result->kernels[item->kernel];
            const problem posed = problem_of_case(&kernel->claim, &item->spec, 0);
            item->result = kernel_result_add(kernel, &posed);
            item->result->excluded = exclusion(&posed, suite);
        }
    }
}

bool worklist_make(worklist *work, run_result *result, const target_description *described,
                   const run_settings *settings, reason *why) {
    item_list list = {0};
    const bool listed = add_kernels(&list, result, described, &settings->chosen, why);
    *work = (worklist){.items = list.items, .units = calloc(list.count + 1, sizeof *work->units)};
    if (!listed || work->units == NULL) {
        return listed && reason_no_memory(why);
    }
    if (list.count > 0) {
        qsort(work->items, list.count, sizeof *work->items, compare_items);
    }
    gather_units(work, list.count, result, settings->chosen.suite);
    if (!keep_shard(work, result->shard, result->shard_count)) {
        return reason_no_memory(why);
    }
    add_results(work, result, settings->chosen.suite);
    return true;
}

void worklist_free(worklist *work) {
    free(work->items);
    free(work->units);
    *work = (worklist){0};
}
