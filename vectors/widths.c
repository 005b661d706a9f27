/* Cases that leave no band of widths, and no place within a width, untried. */
#include "vectors/plan.h"

static case_spec mixed_at(const planner *plan, size_t columns, size_t turn) {
    const size_t power = (size_t)1 << (number_bits_for(columns) - (columns > 1));
    case_spec spec = plan_case(plan, &recipe_mixed, columns, turn);
    const size_t fewest = power < 16384 ? 5 : 65536 / power;
    spec.rows = planner_rows_within(plan, &spec, 16000, fewest > 0 ? fewest : 1);
    return spec;
}

/* Kernels pick a path by the size of a row and by the vectors that divide it. So the quarters of an
 * octave leave 4, 0, 2 and 6 over from vectors of eight. */
static size_t quarter_width(size_t index) {
    static const size_t short_by[] = {4, 0, 6, 2};
    const size_t power = (size_t)8 << index / 4;
    return power + (index % 4 + 1) * power / 4 - short_by[index % 4];
}

/* The first rows of `mixed`. Wide rows are costly, so there a low peak and the rows of plan_hunts()
 * stand in for all but the NaN, and the ties of a search. */
static void add_band(planner *plan, size_t columns, bool is_a_quarter) {
    const bool sums = operation_has(plan->op, OP_SUMS);
    case_spec spec = mixed_at(plan, columns, columns);
    spec.is_launched_once = true;
    if (columns > 16384) {
        spec.first_row = sums ? 2 : 1;
        spec.rows = 3 - spec.first_row;
        planner_add_here(plan, spec);
        planner_add_here(plan, (case_spec){.recipe = &recipe_low_peak,
                                           .rows = sums ? 1 : 2,
                                           .parts = 1,
                                           .columns = columns,
                                           .is_launched_once = true});
    } else if (!is_a_quarter) {
        planner_add_here(plan, spec);
    }
}

/* Steps from one served width to the next by a tenth at most, and to a quarter where it can. */
static void fill_bands(planner *plan, size_t quarters, size_t widest) {
    for (size_t last = 0; last < widest;) {
        const size_t end = plan_band_end(last) < widest ? plan_band_end(last) : widest;
        size_t next = planner_served_width(plan, end, false);
        next = next > last ? next : planner_served_width(plan, end, true);
        if (next <= last || next > widest) {
            return;
        }
        size_t quarter = 0;
        for (size_t i = 0; i < quarters; i++) {
            const size_t width = quarter_width(i);
            const bool fits = last < width && width <= next && widths_contain(plan->served, width);
            quarter = fits && width > quarter ? width : quarter;
        }
        last = quarter > 0 ? quarter : next;
        add_band(plan, last, quarter > 0);
    }
}

void plan_between_powers(planner *plan, size_t widest_quarter, size_t widest) {
    size_t quarters = 0;
    for (; (size_t)8 << quarters / 4 < widest_quarter; quarters++) {
        planner_add(plan, mixed_at(plan, quarter_width(quarters), quarters % 4));
    }
    /* As for a kernel of every width, so that a narrower claim only adds cases. */
    const widths *served = plan->served;
    plan->served = &(widths){.multiple = 1};
    fill_bands(plan, quarters, widest);
    plan->served = served;
    fill_bands(plan, quarters, widest);
}

void plan_hunt(planner *plan, const recipe *method, size_t columns, size_t rows) {
    const size_t most = MOST_CASE_ELEMENTS / columns > 0 ? MOST_CASE_ELEMENTS / columns : 1;
    case_spec spec = {.recipe = method, .parts = 1, .columns = columns, .is_launched_once = true};
    /* An earlier state would add to the sum of the teeth. */
    spec.omits_optional = operation_has(plan->op, OP_OPTIONAL_INPUTS) && method->finish != NULL;
    for (; spec.first_row < rows; spec.first_row += most) {
        spec.rows = rows - spec.first_row < most ? rows - spec.first_row : most;
        planner_add_here(plan, spec);
    }
}

/* A search shows one column a row, so only narrow rows get a peak in every run. The others get one
 * at each end. */
static void add_peaks(planner *plan, size_t columns) {
    static const size_t every_run_up_to[] = {
        [SUITE_SMOKE] = 0, [SUITE_STANDARD] = 4099, [SUITE_FULL] = 16392};
    for (suite_id suite = SUITE_SMOKE; suite <= SUITE_FULL && suite <= plan->suite; suite++) {
        plan_hunt(plan, &recipe_low_peak, columns,
                  columns <= every_run_up_to[suite] ? (columns - 1) / RUN_COLUMNS + 2 : 2);
    }
}

void plan_runs(planner *plan, size_t columns) {
    if (!operation_has(plan->op, OP_SUMS)) {
        add_peaks(plan, columns);
        return;
    }
    plan_hunt(plan, &recipe_every_run, columns, runs_comb_rows(&plan->kind, columns, RUN_COLUMNS));
    if (plan->suite == SUITE_FULL) {
        plan_hunt(plan, &recipe_every_column, columns, runs_comb_rows(&plan->kind, columns, 1));
    }
}

void plan_hunts(planner *plan) {
    const size_t narrowest =
        plan->suite == SUITE_SMOKE ? 1025 : (plan->suite == SUITE_STANDARD ? RUN_COLUMNS + 1 : 2);
    const size_t listed = operation_axis(plan->op) == AXIS_COLUMNS ? plan->list.count : 0;
    for (size_t i = 0; i < listed; i++) {
        const size_t columns = plan->list.cases[i].columns;
        size_t first = 0;
        while (plan->list.cases[first].columns != columns) {
            first++;
        }
        if (first == i) {
            plan_fused(plan, columns);
        }
        if (first == i && columns >= narrowest) {
            (plan->op->hunt != NULL ? plan->op->hunt : plan_runs)(plan, columns);
        }
    }
}
