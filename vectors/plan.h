/* Which cases a suite has. plan.c and launches.c ask for them; suite.c fits them to a kernel's
 * widths. */
#ifndef VECTORS_PLAN_H
#define VECTORS_PLAN_H

#include "vectors/recipes/recipe.h"

enum { MILLION = 1 << 20, PAST_A_GRID_AXIS = 65537 };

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

/* One launch of `rows` rows, at the narrowest served width from 3 up. If that is too much for a
 * CPU, the case belongs to `huge` alone. */
void plan_many_rows(planner *plan, uint64_t rows);

/* Libraries choose a method by the number of rows too, so long rows also come in a crowd. */
void plan_crowd(planner *plan, size_t columns, size_t elements);

void plan_huge(planner *plan);

/* Lists a case. If its width is not served, the nearest that is gets a case of the same kind. */
void planner_add(planner *plan, case_spec spec);

/* The served width nearest to `columns` on one side, or else on the other. 0 if none can be run. */
size_t planner_served_width(const planner *plan, size_t columns, bool upward);

/* As many rows as fit in `elements`: at least `fewest`, and no more than the recipe can use. */
size_t planner_rows_within(const planner *plan, const case_spec *spec, size_t elements,
                           size_t fewest);

#endif
