/* Cases about the size of a launch: its rows and its elements. */
#include "vectors/plan.h"

enum { MOST_WIDE_ROWS = 4099, MOST_DISTINCT_ROWS = 61 };
enum { PAST_BY_EVERY_ROW = PAST_A_GRID_AXIS + MOST_DISTINCT_ROWS };

static size_t prime_at_most(size_t limit) {
    for (size_t divisor = 2; divisor * divisor <= limit; divisor++) {
        if (limit % divisor == 0) {
            limit--;
            divisor = 1;
        }
    }
    return limit;
}

/* At least `rows` rows and `elements` elements in one launch. The distinct rows are an odd prime in
 * number, so that an index or offset that wraps at a power of two lands on different data. */
static case_spec make_launch(const planner *plan, size_t columns, uint64_t rows,
                             uint64_t elements) {
    case_spec spec = {.recipe = &recipe_mixed,
                      .columns = columns,
                      .parts = operation_has(plan->op, OP_PARTS) ? 2 : 1};
    const size_t row_elements = spec.parts * columns;
    const size_t fit = (size_t)2 * MILLION / row_elements;
    const size_t most = elements > 0 ? 1021 : MOST_DISTINCT_ROWS;
    spec.rows = prime_at_most(fit < 3 ? 3 : (fit > most ? most : fit));
    /* Past the limit by every distinct row. */
    const uint64_t needed = elements == 0 ? 0 : elements / row_elements + spec.rows + 1;
    spec.launch_rows = needed > rows ? needed : rows;
    spec.is_launched_once = rows >= PAST_A_GRID_AXIS && plan->suite == SUITE_STANDARD;
    return spec;
}

static bool launch_is_huge(size_t columns, uint64_t rows) {
    return columns * rows > (uint64_t)80 * MILLION;
}

void plan_many_rows(planner *plan, uint64_t rows) {
    const size_t plain = 3;
    const size_t columns = planner_served_width(plan, plain, true);
    if (plan->suite != SUITE_HUGE) {
        planner_add(plan, make_launch(plan, plain, rows, 0));
    }
    if (columns > 0 && launch_is_huge(columns, rows) == (plan->suite == SUITE_HUGE)) {
        planner_add(plan, make_launch(plan, columns, rows, 0));
    }
}

void plan_narrow_launches(planner *plan) {
    for (size_t columns = 1; columns <= (plan->suite == SUITE_FULL ? 32 : 8); columns *= 2) {
        planner_add(plan, make_launch(plan, columns, PAST_BY_EVERY_ROW, 0));
    }
    plan_many_rows(plan, PAST_BY_EVERY_ROW);
}

void plan_wide_launch(planner *plan, size_t columns, size_t elements) {
    const size_t widths_to_try[] = {columns, planner_served_width(plan, columns, true)};
    for (size_t i = 0; i < 2 && widths_to_try[i] > 0; i++) {
        case_spec spec = make_launch(plan, widths_to_try[i], 0, 0);
        const size_t rows = elements / spec.parts / spec.columns;
        spec.launch_rows = rows < MOST_WIDE_ROWS ? rows : MOST_WIDE_ROWS;
        spec.rows = spec.launch_rows < 64 ? 3 : prime_at_most(spec.rows < 13 ? spec.rows : 13);
        if (spec.launch_rows > spec.rows) {
            planner_add(plan, spec);
        }
    }
}

void plan_huge(planner *plan, size_t columns) {
    const size_t widths_to_try[] = {columns, planner_served_width(plan, columns, true)};
    for (size_t i = 0; i < 2 && widths_to_try[i] > 0; i++) {
        planner_add(plan, make_launch(plan, widths_to_try[i], 0, UINT64_C(1) << 31));
        if (dtypes[plan->kind.format].bytes == 2) {
            planner_add(plan, make_launch(plan, widths_to_try[i], 0, UINT64_C(1) << 32));
        }
    }
    plan_many_rows(plan, PAST_A_GRID_AXIS);
    plan_many_rows(plan, PAST_BY_EVERY_ROW);
}
