/* Which cases a suite has. plan.c asks for them; suite.c fits them to a kernel's widths. */
#ifndef VECTORS_PLAN_H
#define VECTORS_PLAN_H

#include "vectors/recipes/recipe.h"

typedef struct {
    suite_id suite;
    op_id op;
    format_id format;
    const widths *served;
    case_list list;
    size_t capacity;
    bool out_of_memory;
} planner;

/* Asks for every case of the suite. */
void plan_suite(planner *plan);

/* Lists a case. If its width is not served, the nearest that is gets a case of the same kind. */
void planner_add(planner *plan, case_spec spec);

/* The served width nearest to `columns` on one side, or else on the other. 0 if none can be run. */
size_t planner_served_width(const planner *plan, size_t columns, bool upward);

/* As many rows as fit in `elements`: at least `fewest`, and no more than the recipe can use. */
size_t planner_rows_within(const planner *plan, const case_spec *spec, size_t elements,
                           size_t fewest);

#endif
