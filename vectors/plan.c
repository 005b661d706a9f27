/* The suites. Each of smoke, standard and full holds the one before it. */
#include "vectors/plan.h"

#define PICK(array, turn) ((array)[(turn) % COUNT(array)])

enum { EVERY_PLACEMENT = 15 };

/* Widths away from the powers of two: odd ones, model sizes and vocabularies. */
static const size_t other_widths[] = {6,    12,   24,   48,   80,    96,    192,   385,   769,
                                      1000, 1536, 3001, 5000, 12289, 32000, 50257, 128256};

case_spec plan_case(const planner *plan, const recipe *method, size_t columns, size_t turn) {
    const size_t parts[] = {2, 5, 2, 16};
    return (case_spec){.recipe = method,
                       .columns = columns,
                       .parts = operation_has(plan->op, OP_PARTS) ? PICK(parts, turn) : 1,
                       .omits_optional = operation_has(plan->op, OP_OPTIONAL_INPUTS) &&
                                         turn % 3 == 2 && method->finish == NULL};
}

void plan_within(planner *plan, case_spec spec, size_t elements, size_t fewest_rows) {
    if (recipe_serves(spec.recipe, plan->op)) {
        spec.rows = planner_rows_within(plan, &spec, elements, fewest_rows);
        planner_add(plan, spec);
    }
}

/* Where the logits run along the parts, there are few columns. */
void plan_length(planner *plan, const recipe *method, size_t rows, size_t length) {
    case_spec spec = plan_case(plan, method, length, 0);
    if (operation_axis(plan->op) == AXIS_PARTS) {
        spec.columns = 2;
        spec.parts = length < 256 ? length : 256;
        rows = method->stops_a_row > 0 ? (rows * spec.parts + length - 1) / length : rows;
    }
    plan_within(plan, spec, 0, rows);
}

void plan_band(planner *plan, const size_band *sizes, size_t round) {
    for (size_t i = 0; recipe_catalogue[i] != NULL; i++) {
        case_spec spec = plan_case(plan, recipe_catalogue[i], PICK(sizes->columns, i), i + round);
        if (operation_has(plan->op, OP_PARTS)) {
            spec.parts = PICK(sizes->parts, i);
        }
        const size_t least = spec.recipe->least_rows;
        plan_within(plan, spec, sizes->elements,
                    least < sizes->fewest_rows ? least : sizes->fewest_rows);
    }
}

void plan_every_recipe(planner *plan, size_t columns, size_t elements, size_t fewest_rows) {
    for (size_t i = 0; recipe_catalogue[i] != NULL; i++) {
        plan_within(plan, plan_case(plan, recipe_catalogue[i], columns, i + columns), elements,
                    fewest_rows);
    }
}

size_t plan_swept_width(size_t index, size_t widest) {
    for (size_t power = 2; power <= widest; power *= 2) {
        for (size_t columns = power - 1; columns <= power + 1 && columns <= widest; columns++) {
            if (index-- == 0) {
                return columns;
            }
        }
    }
    return index < COUNT(other_widths) && other_widths[index] <= widest ? other_widths[index] : 0;
}

void plan_placed(planner *plan, unsigned placement, size_t columns, size_t rows) {
    placement &= ~(operation_has(plan->op, OP_IN_PLACE) ? 0U : PLACED_IN_PLACE);
    placement &= ~(operation_has(plan->op, OP_TILE_LAYOUTS) ? 0U : PLACED_PADDED);
    case_spec spec = plan_case(plan, &recipe_mixed, columns, placement + columns);
    spec.placement = placement;
    spec.omits_optional = spec.omits_optional && placement != PLACED_IN_PLACE;
    plan_within(plan, spec, 0, rows);
}

void plan_every_placement(planner *plan, size_t columns, size_t rows) {
    for (unsigned placement = 1; placement <= EVERY_PLACEMENT; placement++) {
        plan_placed(plan, placement, columns, rows);
    }
}

void plan_chain(planner *plan, const recipe *method, size_t columns, size_t steps) {
    if (plan->op->chain_result != NULL) {
        case_spec spec = plan_case(plan, method, columns, 0);
        spec.omits_optional = operation_has(plan->op, OP_OPTIONAL_INPUTS);
        spec.chain_steps = steps;
        plan_within(plan, spec, 0, method->least_rows);
    }
}

static void add_empty(planner *plan, size_t columns) {
    planner_add(plan, plan_case(plan, &recipe_empty, columns, 0));
    if (operation_has(plan->op, OP_EMPTY_ROWS) && plan->served->range_count > 0 &&
        widths_contain(plan->served, 0)) {
        for (size_t turn = 1; turn <= 2; turn++) {
            case_spec spec = plan_case(plan, &recipe_empty, 0, turn);
            spec.rows = 6;
            planner_add(plan, spec);
        }
    }
}

/* The wider the rows, the fewer of them a suite can afford. */
static void add_at_edge(planner *plan, size_t columns, bool upward) {
    const struct {
        size_t mixed_up_to, all_up_to, elements;
    } affordable[] = {[SUITE_SMOKE] = {MILLION / 8, 0, 0},
                      [SUITE_STANDARD] = {(size_t)4 * MILLION, MILLION / 4, 8000},
                      [SUITE_FULL] = {(size_t)16 * MILLION, MILLION, 128000}};
    const size_t leeway = 256; /* for the far side of a round edge */
    columns = planner_served_width(plan, columns, upward);
    for (suite_id suite = SUITE_SMOKE; suite <= SUITE_FULL && suite <= plan->suite && columns > 0;
         suite++) {
        if (columns <= affordable[suite].mixed_up_to + leeway) {
            plan_within(plan, plan_case(plan, &recipe_mixed, columns, 0),
                        12000 + 24 * affordable[suite].elements, columns > MILLION / 4 ? 1 : 3);
        }
        if (suite > SUITE_SMOKE && columns <= affordable[suite].all_up_to + leeway) {
            plan_every_recipe(plan, columns, affordable[suite].elements, 1);
            plan_placed(plan, PLACED_UNALIGNED, columns, 2);
            plan_placed(plan, EVERY_PLACEMENT, columns, 2);
        }
    }
}

/* The ends of the served ranges, and both sides of each width where the method changes. */
static void add_edges(planner *plan) {
    const widths *served = plan->served;
    for (size_t i = 0; i < served->range_count; i++) {
        if (served->ranges[i].first > 1) {
            add_at_edge(plan, served->ranges[i].first, true);
        }
        add_at_edge(plan, served->ranges[i].last, false);
    }
    for (size_t i = 0; i < served->edge_count; i++) {
        if (served->edges[i] > 0 && served->edges[i] < SIZE_MAX) {
            add_at_edge(plan, served->edges[i], false);
            add_at_edge(plan, served->edges[i] + 1, true);
        }
    }
}

void plan_smoke(planner *plan, const size_band *sizes, size_t placed_columns) {
    plan_band(plan, sizes, 0);
    add_empty(plan, 64);
    plan_within(plan, plan_case(plan, &recipe_mixed, 1, 0), 0, 12);
    plan_length(plan, &recipe_gaps, 64, 2);
    plan_placed(plan, PLACED_STRIDED, 128, 12);
    plan_placed(plan, PLACED_UNALIGNED, 512, 6);
    plan_placed(plan, PLACED_IN_PLACE, 385, 6);
    plan_placed(plan, PLACED_PADDED, 100, 12);
    plan_placed(plan, EVERY_PLACEMENT, placed_columns, 4);
    plan_placed(plan, PLACED_REUSED, placed_columns / 3, 6);
    plan_chain(plan, &recipe_mixed, 300, 5);
}

/* Most of these go through a whole range: of columns, of exponents, of gaps. */
void plan_standard(planner *plan, size_t rows_of_ties) {
    const signature kind = {.op = plan->op, .format = plan->kind.format};
    const dtype *type = &dtypes[signature_format(&kind, plan->op->logits)];
    const size_t signed_binades = 2 * (size_t)(type->max_exponent - type->min_exponent + 2);
    plan_length(plan, &recipe_spike, 1025, 1025);
    plan_length(plan, &recipe_comb, 65, 8197);
    plan_length(plan, &recipe_lone, 259, 259);
    plan_length(plan, &recipe_dominant, 259, 259);
    plan_length(plan, &recipe_nan, 325, 259);
    plan_length(plan, &recipe_infinity, 165, 131);
    plan_length(plan, &recipe_binades, signed_binades, 2);
    plan_length(plan, &recipe_binades, signed_binades, 67);
    plan_length(plan, &recipe_gaps, 896, 2);
    plan_length(plan, &recipe_sparse, 256, 3);
    plan_length(plan, &recipe_gpt2_attention, GPT2_SCORE_ROWS, GPT2_CONTEXT);
    plan_length(plan, &recipe_ties, rows_of_ties, 8200);
    plan_many_rows(plan, PAST_A_GRID_AXIS);
    plan_narrow_launches(plan);
    plan_placed(plan, PLACED_REUSED | PLACED_STRIDED, 232, 12);
}

void plan_full(planner *plan, size_t widest) {
    for (size_t i = 0, columns; (columns = plan_swept_width(i, widest)) > 0; i++) {
        if (columns <= 8193) {
            plan_every_recipe(plan, columns, 48000, 4);
            plan_every_placement(plan, columns, 6);
            plan_chain(plan, &recipe_mixed, columns + 1, 2 + columns % 23 % columns);
        } else {
            plan_length(plan, &recipe_mixed, columns < MILLION / 4 - 1 ? 12 : 4, columns);
        }
    }
    plan_wide_launch(plan, 512, (size_t)9 * MILLION);
    plan_many_rows(plan, PAST_A_GRID_OF_EIGHTS);
}

void plan_suite(planner *plan) {
    /* The largest first: its cases make many of the smaller suites' moved ones needless. */
    const int least = plan->suite == SUITE_HUGE ? SUITE_HUGE : SUITE_SMOKE;
    for (int level = plan->suite; level >= least; level--) {
        plan->level = level;
        plan->op->plan(plan);
    }
    if (plan->suite != SUITE_HUGE && !operation_has(plan->op, OP_QUERIES)) {
        add_edges(plan);
        plan_hunts(plan);
    }
    /* No other case has this width, so a kernel that tunes itself to each does that in place. */
    if ((plan->suite == SUITE_STANDARD || plan->suite == SUITE_FULL) &&
        operation_has(plan->op, OP_IN_PLACE) && operation_axis(plan->op) == AXIS_COLUMNS) {
        plan_placed(plan, PLACED_IN_PLACE, 777, 6);
    }
}
