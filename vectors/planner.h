/* Gathers a suite's cases for one kernel, and fits them to the widths that it serves. */
#pragma once

#include "vectors/recipes/recipe.h"

enum { WIDEST_ROW = 1 << 25 };
/* In a case whose rows follow from its width, unless it has one row. */
enum { MOST_CASE_ELEMENTS = 1 << 23 };

typedef struct planner {
    suite_id suite;
    suite_id level; /* the suite within it whose own cases are being added */
    const operation *op;
    signature kind;
    const widths *served;
    case_list list;
    size_t capacity;
    bool out_of_memory;
} planner;

/* Lists a case. If its width is not served, the nearest that is gets a case of the same kind. */
void planner_add(planner *plan, case_spec spec);

/* Lists a case as it is. */
void planner_add_here(planner *plan, case_spec spec);

/* The served width nearest to `columns` on one side, or else on the other. 0 if none can be run. */
size_t planner_served_width(const planner *plan, size_t columns, bool upward);

/* The values of k that are tried at a width, largest first. Returns how many; none exceeds it. */
enum { MOST_KS = 128 };
size_t planner_ks(size_t ks[MOST_KS], const widths *served, size_t columns);

/* As many rows as fit in `elements`: at least `fewest`, and no more than the recipe can use. */
size_t planner_rows_within(const planner *plan, const case_spec *spec, size_t elements,
                           size_t fewest);
