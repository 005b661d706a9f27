#include "harness/suite/worklist.h"

#include "harness/base/text.h"
#include "harness/run/trial.h"

#include <stdlib.h>
#include <string.h>

/* A row costs about as much as this many elements, and a launch as much as four rows. */
enum { ROW_COST = 200 };
/* Outside `huge`, a case that a kernel's own limits blow up beyond this is left out. */
static const double MOST_ELEMENTS = 0x1p27;

static double elements_of(const case_spec *spec, const contract *claim) {
    return (double)trial_rows(spec, spec->rows, claim) * (double)spec->columns *
           (double)spec->parts;
}

static const char *exclusion(const case_spec *spec, const contract *claim, suite_id suite) {
    const char *limit = contract_excludes(claim, spec);
    if (limit != NULL || !trial_is_tiled(spec, claim)) {
        return limit;
    }
    if (claim->nz_layout || spec->chain_steps > 0) {
        return "size";
    }
    return suite != SUITE_HUGE && elements_of(spec, claim) > MOST_ELEMENTS ? "size" : NULL;
}

typedef struct {
    worklist_item *items;
    size_t count;
} item_list;

/* Equal for signatures that get the same inputs from a case, and have the same answers to them. */
static unsigned question_of(const signature *kind) {
    const unsigned tensors = (kind->op * FORMAT_COUNT + kind->format) * 4 + kind->state;
    return (tensors * 4 + (unsigned)kind->convention[CONVENTION_EMPTY_LSE]) * 4 +
           (unsigned)kind->convention[CONVENTION_LSE_BASE];
}

static bool add_cases(item_list *list, const kernel_result *kernel, size_t index, size_t in_target,
                      const selection *chosen) {
    const signature *kind = &kernel->claim.kind;
    case_list cases;
    if (!suite_list(&cases, chosen->suite, kind->op, kind->format, &kernel->claim.columns)) {
        return false;
    }
    worklist_item *items = reallocarray(list->items, list->count + cases.count + 1, sizeof *items);
    const unsigned inputs = question_of(kind);
    for (size_t i = 0; items != NULL && i < cases.count; i++) {
        if (text_matches(chosen->case_glob, cases.cases[i].id)) {
            items[list->count++] =
                (worklist_item){cases.cases[i], index, in_target, NULL, inputs, cases.count};
        }
    }
    list->items = items != NULL ? items : list->items;
    free(cases.cases);
    return items != NULL;
}

static bool add_kernels(item_list *list, run_result *result, const target_description *described,
                        const selection *chosen, reason *why) {
    result->kernels = calloc(described->kernel_count, sizeof *result->kernels);
    result->filtered_kernels = calloc(described->kernel_count, sizeof *result->filtered_kernels);
    if (result->kernels == NULL || result->filtered_kernels == NULL) {
        return reason_no_memory(why);
    }
    for (size_t i = 0; i < described->kernel_count; i++) {
        char *name = strdup(described->kernels[i].name);
        if (name == NULL) {
            return reason_no_memory(why);
        }
        if (!selection_takes(chosen, name, &described->kernels[i].claim.kind)) {
            result->filtered_kernels[result->filtered_count++] = name;
            continue;
        }
        kernel_result *kernel = &result->kernels[result->kernel_count++];
        kernel->name = name;
        kernel->claim = described->kernels[i].claim;
        if (!contract_parse(&kernel->claim, chosen->declares, why)) {
            return false;
        }
        if (!add_cases(list, kernel, result->kernel_count - 1, i, chosen)) {
            return reason_no_memory(why);
        }
    }
    return true;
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
        const contract *claim = &result->kernels[item->kernel].claim;
        unit->count++;
        if (exclusion(&item->spec, claim, suite) == NULL) {
            unit->cost += (uint64_t)elements_of(&item->spec, claim) +
                          ROW_COST * (4 + trial_rows(&item->spec, item->spec.rows, claim));
        }
    }
}

/* Deals the units out, the dearest first, each to the shard that has least so far. */
static bool keep_shard(worklist *work, size_t shard, size_t shard_count) {
    const size_t hands = shard_count < work->unit_count ? shard_count : work->unit_count;
    uint64_t *loads = calloc(hands + 1, sizeof *loads);
    if (loads == NULL) {
        return false;
    }
    qsort(work->units, work->unit_count, sizeof *work->units, compare_costs);
    size_t kept = 0;
    for (size_t i = 0; i < work->unit_count; i++) {
        size_t least = 0;
        for (size_t hand = 1; hand < hands; hand++) {
            least = loads[hand] < loads[least] ? hand : least;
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

/* The first call makes room for all of the kernel's cases. */
static case_result *next_place(kernel_result *kernel, size_t case_count) {
    if (kernel->cases == NULL) {
        kernel->cases = calloc(case_count, sizeof *kernel->cases);
    }
    return kernel->cases != NULL ? &kernel->cases[kernel->case_count++] : NULL;
}

static bool give_places(const worklist *work, run_result *result, suite_id suite) {
    for (size_t u = 0; u < work->unit_count; u++) {
        for (size_t i = 0; i < work->units[u].count; i++) {
            worklist_item *item = &work->units[u].items[i];
            kernel_result *kernel = &result->kernels[item->kernel];
            item->result = next_place(kernel, item->listed);
            if (item->result == NULL) {
                return false;
            }
            *item->result =
                (case_result){.verdict = VERDICT_SKIPPED,
                              .rows = trial_rows(&item->spec, item->spec.rows, &kernel->claim),
                              .columns = item->spec.columns,
                              .parts = item->spec.parts,
                              .excluded = exclusion(&item->spec, &kernel->claim, suite)};
            memcpy(item->result->id, item->spec.id, CASE_ID_SIZE);
        }
    }
    return true;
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
    return (keep_shard(work, result->shard, result->shard_count) &&
            give_places(work, result, settings->chosen.suite)) ||
           reason_no_memory(why);
}

void worklist_free(worklist *work) {
    free(work->items);
    free(work->units);
    *work = (worklist){0};
}
