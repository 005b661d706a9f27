/* The suites. Each of smoke, standard and full holds the one before it. */
#include "vectors/plan.h"

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define PICK(array, turn) ((array)[(turn) % COUNT(array)])

enum { EVERY_PLACEMENT = 15, PAST_A_GRID_OF_EIGHTS = 8 * PAST_A_GRID_AXIS };

/* Sizes to take turns at. For merge_attention, `columns` is the head size. */
typedef struct {
    size_t columns[8];
    size_t parts[6]; /* merge_attention only */
    size_t elements; /* a case */
    size_t fewest_rows;
} band;

static const band smoke_rows = {{33, 1025, 127, 4099, 7, 385, 64, 2048}, {0}, 12000, 3};
static const band standard_rows[] = {
    {{2, 3, 2, 4, 5, 7, 8, 9}, {0}, MILLION, 1},
    {{1, 1, 1, 1, 1, 1, 1, 1}, {0}, 16, 1},
    {{31, 129, 64, 17, 127, 65, 128, 100}, {0}, MILLION, 1},
    {{1023, 257, 512, 769, 1024, 255, 513, 1000}, {0}, 32000, 1},
    {{4097, 2047, 5000, 4096, 8193, 3001, 2049, 4095}, {0}, 32000, 6},
    {{16385, 32769, 20011, 32000, 16384, 24577, 33001, 17000}, {0}, 1, 2},
};
static const band smoke_heads = {{64, 8, 128, 33, 80, 1, 16, 7}, {2, 3, 8, 2, 33, 5}, 4000, 3};
static const band standard_heads[] = {
    {{128, 64, 80, 33, 96, 8, 7, 256}, {2, 2, 2, 2, 2, 2}, 16000, 16},
    {{64, 3, 40, 128, 17, 72, 129, 32}, {3, 4, 5, 7, 8, 9}, 16000, 8},
    {{8, 5, 16, 33, 4, 64, 1, 12}, {16, 31, 32, 33, 64, 65}, 16000, 8},
    {{2, 8, 3, 4, 1, 16, 5, 4}, {127, 128, 129, 200, 255, 256}, 12000, 8},
};

/* Widths away from the powers of two: odd ones, model sizes and vocabularies. */
static const size_t other_widths[] = {6,    12,   24,   48,   80,    96,    192,   385,   769,
                                      1000, 1536, 3001, 5000, 12289, 32000, 50257, 128256};

/* The long rows of `standard`. The first few rows of `mixed` are its most telling ones. */
static const struct {
    size_t rows, columns;
} standard_long_rows[] = {{3, 32767},  {3, 32768},  {5, 32769},  {3, 32000},
                          {4, 50257},  {1, 65535},  {2, 65536},  {12, 65537},
                          {2, 128256}, {1, 131071}, {5, 131072}, {2, 131073},
                          {1, 262144}, {5, 262147}, {1, 524289}, {2, 1049603}};

static bool is_attention(const planner *plan) {
    return plan->op == OP_MERGE_ATTENTION;
}

/* On every third turn, flash_update has no earlier state. */
static case_spec make(const planner *plan, const recipe *method, size_t columns, size_t turn) {
    const size_t parts[] = {2, 5, 2, 16};
    return (case_spec){.recipe = method,
                       .columns = columns,
                       .parts = is_attention(plan) ? PICK(parts, turn) : 1,
                       .first_tile =
                           plan->op == OP_FLASH_UPDATE && turn % 3 == 2 && method->finish == NULL};
}

static void add_within(planner *plan, case_spec spec, size_t elements, size_t fewest_rows) {
    if (recipe_serves(spec.recipe, plan->op)) {
        spec.rows = planner_rows_within(plan, &spec, elements, fewest_rows);
        planner_add(plan, spec);
    }
}

/* `length` counts logits: parts for merge_attention, where the head is then small. */
static void add_rows(planner *plan, const recipe *method, size_t rows, size_t length) {
    case_spec spec = make(plan, method, length, 0);
    if (is_attention(plan)) {
        spec.columns = 2;
        spec.parts = length < 256 ? length : 256;
        rows = method->stops_a_row > 0 ? (rows * spec.parts + length - 1) / length : rows;
    }
    add_within(plan, spec, 0, rows);
}

static void add_band(planner *plan, const band *sizes, size_t round) {
    for (size_t i = 0; recipe_catalogue[i] != NULL; i++) {
        case_spec spec = make(plan, recipe_catalogue[i], PICK(sizes->columns, i), i + round);
        if (is_attention(plan)) {
            spec.parts = PICK(sizes->parts, i);
        }
        const size_t least = spec.recipe->least_rows;
        add_within(plan, spec, sizes->elements,
                   least < sizes->fewest_rows ? least : sizes->fewest_rows);
    }
}

static void add_every_recipe(planner *plan, size_t columns, size_t elements, size_t fewest_rows) {
    for (size_t i = 0; recipe_catalogue[i] != NULL; i++) {
        add_within(plan, make(plan, recipe_catalogue[i], columns, i + columns), elements,
                   fewest_rows);
    }
}

/* Lists the widths on and around each power of two, and the other widths, up to `widest`. */
enum { MOST_SWEPT = 64 + COUNT(other_widths) };

static size_t list_sweep(size_t swept[MOST_SWEPT], size_t widest) {
    size_t count = 0;
    for (size_t power = 2; power <= widest; power *= 2) {
        for (size_t columns = power - 1; columns <= power + 1 && columns <= widest; columns++) {
            swept[count++] = columns;
        }
    }
    for (size_t i = 0; i < COUNT(other_widths) && other_widths[i] <= widest; i++) {
        swept[count++] = other_widths[i];
    }
    return count;
}

/* Kernels pick a path by the size of a row and by the vectors that divide it. So each quarter of an
 * octave gets a width, and the four leave 4, 0, 2 and 6 over from vectors of eight. */
static void add_between_powers(planner *plan, size_t widest) {
    static const size_t short_by[] = {4, 0, 6, 2};
    for (size_t power = 8; power < widest; power *= 2) {
        const size_t fewest_rows = power < 16384 ? 5 : 65536 / power;
        for (size_t quarter = 0; quarter < 4; quarter++) {
            const size_t columns = power + (quarter + 1) * power / 4 - short_by[quarter];
            add_within(plan, make(plan, &recipe_mixed, columns, quarter), 16000, fewest_rows);
        }
    }
}

static void add_placed(planner *plan, unsigned placement, size_t columns, size_t rows) {
    placement &= ~(operations[plan->op].can_work_in_place ? 0U : PLACED_IN_PLACE);
    placement &= ~(plan->op == OP_FLASH_UPDATE ? 0U : PLACED_PADDED);
    case_spec spec = make(plan, &recipe_mixed, columns, placement + columns);
    spec.placement = placement;
    spec.first_tile = spec.first_tile && placement != PLACED_IN_PLACE;
    add_within(plan, spec, 0, rows);
}

static void add_every_placement(planner *plan, size_t columns, size_t rows) {
    for (unsigned placement = 1; placement <= EVERY_PLACEMENT; placement++) {
        add_placed(plan, placement, columns, rows);
    }
}

static void add_chain(planner *plan, const recipe *method, size_t columns, size_t steps) {
    if (plan->op == OP_FLASH_UPDATE || plan->op == OP_MERGE) {
        case_spec spec = make(plan, method, columns, 0);
        spec.first_tile = plan->op == OP_FLASH_UPDATE;
        spec.chain_steps = steps;
        add_within(plan, spec, 0, method->least_rows);
    }
}

static void add_empty(planner *plan, size_t columns) {
    planner_add(plan, make(plan, &recipe_empty, columns, 0));
    if (operations[plan->op].takes_empty_rows && plan->served->range_count > 0 &&
        widths_contain(plan->served, 0)) {
        for (size_t turn = 1; turn <= 2; turn++) {
            case_spec spec = make(plan, &recipe_empty, 0, turn);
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
    for (suite_id suite = SUITE_SMOKE; suite <= plan->suite && columns > 0; suite++) {
        if (columns <= affordable[suite].mixed_up_to + leeway) {
            add_within(plan, make(plan, &recipe_mixed, columns, 0),
                       12000 + 24 * affordable[suite].elements, columns > MILLION / 4 ? 1 : 3);
        }
        if (suite > SUITE_SMOKE && columns <= affordable[suite].all_up_to + leeway) {
            add_every_recipe(plan, columns, affordable[suite].elements, 1);
            add_placed(plan, PLACED_UNALIGNED, columns, 2);
            add_placed(plan, EVERY_PLACEMENT, columns, 2);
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

static void plan_smoke(planner *plan) {
    const bool attention = is_attention(plan);
    add_band(plan, attention ? &smoke_heads : &smoke_rows, 0);
    add_empty(plan, 64);
    add_within(plan, make(plan, &recipe_mixed, 1, 0), 0, 12);
    add_rows(plan, &recipe_gaps, 64, 2);
    add_placed(plan, PLACED_STRIDED, 128, 12);
    add_placed(plan, PLACED_UNALIGNED, 512, 6);
    add_placed(plan, PLACED_IN_PLACE, 385, 6);
    add_placed(plan, PLACED_PADDED, 100, 12);
    add_placed(plan, EVERY_PLACEMENT, attention ? 129 : 2051, 4);
    add_chain(plan, &recipe_mixed, 300, 5);
    if (!attention) {
        add_rows(plan, &recipe_gpt2_logits, 2, GPT2_VOCABULARY);
        add_rows(plan, &recipe_mixed, 2, 65537);
    }
}

/* Cases that go through a whole range: of columns, of exponents, of gaps. */
static void add_exhaustive(planner *plan) {
    const dtype *type = &dtypes[is_attention(plan) ? FORMAT_F32 : plan->format];
    const size_t signed_binades = 2 * (size_t)(type->max_exponent - type->min_exponent + 2);
    add_rows(plan, &recipe_spike, 1025, 1025);
    add_rows(plan, &recipe_comb, 65, 8197);
    add_rows(plan, &recipe_lone, 259, 259);
    add_rows(plan, &recipe_dominant, 259, 259);
    add_rows(plan, &recipe_nan, 325, 259);
    add_rows(plan, &recipe_infinity, 165, 131);
    add_rows(plan, &recipe_binades, signed_binades, 2);
    add_rows(plan, &recipe_binades, signed_binades, 67);
    add_rows(plan, &recipe_gaps, 896, 2);
    add_rows(plan, &recipe_sparse, 256, 3);
    add_rows(plan, &recipe_gpt2_attention, GPT2_SCORE_ROWS, GPT2_CONTEXT);
    add_rows(plan, &recipe_ties, is_attention(plan) ? 16 : 28, 8200);
}

static void plan_standard_attention(planner *plan) {
    size_t swept[MOST_SWEPT];
    for (size_t i = 0; i < COUNT(standard_heads); i++) {
        add_band(plan, &standard_heads[i], i);
    }
    for (size_t i = 0, count = list_sweep(swept, 512); i < count; i++) {
        add_within(plan, make(plan, &recipe_mixed, swept[i], i), 16000, 4);
    }
    for (size_t i = 0, count = list_sweep(swept, 256); i < count; i++) {
        case_spec spec = make(plan, &recipe_mixed, swept[i] < 64 ? 32 : 8, 0);
        spec.parts = swept[i];
        add_within(plan, spec, 0, 12);
    }
    add_between_powers(plan, 512);
    case_spec largest = make(plan, &recipe_mixed, 512, 0);
    largest.parts = 256;
    add_within(plan, largest, 0, 2);
    add_every_placement(plan, 7, 12);
    add_every_placement(plan, 128, 12);
}

static void plan_standard_rows(planner *plan) {
    size_t swept[MOST_SWEPT];
    for (size_t i = 0; i < COUNT(standard_rows); i++) {
        add_band(plan, &standard_rows[i], i);
    }
    for (size_t i = 0, count = list_sweep(swept, 16385); i < count; i++) {
        add_within(plan, make(plan, &recipe_mixed, swept[i], i), 56000, 5);
    }
    add_between_powers(plan, 131072);
    for (size_t i = 0; i < COUNT(standard_long_rows); i++) {
        add_rows(plan, &recipe_mixed, standard_long_rows[i].rows, standard_long_rows[i].columns);
    }
    add_rows(plan, &recipe_gpt2_logits, GPT2_LOGIT_ROWS, GPT2_VOCABULARY);
    add_rows(plan, &recipe_odd_index, 1, 65539);
    add_rows(plan, &recipe_plateau, 2, 131072);
    if (plan->op == OP_LOGSUMEXP) { /* the one sum whose result tells NaN from +inf */
        add_rows(plan, &recipe_many_nans, 1, 1049603);
    }
    add_rows(plan, &recipe_every_lane, 64, 4096);
    add_rows(plan, &recipe_every_lane, 64, 16392);
    add_rows(plan, &recipe_every_block, 32, 65540);
    add_rows(plan, &recipe_every_block, 8, 131078);
    add_rows(plan, &recipe_nan, 5, 81922);
    add_every_placement(plan, 2, 12);
    add_every_placement(plan, 513, 12);
    add_every_placement(plan, 1024, 12);
    add_every_placement(plan, 4104, 4);
    add_placed(plan, PLACED_STRIDED, 33003, 2);
    add_placed(plan, PLACED_UNALIGNED, 33008, 2);
    add_placed(plan, PLACED_IN_PLACE, 66001, 2);
    const recipe *const chained[] = {&recipe_mixed, &recipe_ramp,          &recipe_lone,
                                     &recipe_nan,   &recipe_masked_prefix, &recipe_masked_row,
                                     NULL};
    for (size_t i = 0; chained[i] != NULL; i++) {
        add_chain(plan, chained[i], 16, i % 2 ? 16 : 2);
        add_chain(plan, chained[i], 1000, i % 2 ? 3 : 8);
    }
    add_chain(plan, &recipe_normal, 8193, 32);
}

static void plan_standard(planner *plan) {
    if (is_attention(plan)) {
        plan_standard_attention(plan);
    } else {
        plan_standard_rows(plan);
    }
    add_exhaustive(plan);
    plan_crowd(plan, is_attention(plan) ? 128 : 66001, 600000);
    if (!is_attention(plan)) { /* a GPU with two rows for each multiprocessor splits none */
        plan_crowd(plan, 7174, (size_t)2 * MILLION);
    }
    plan_many_rows(plan, PAST_A_GRID_AXIS);
    /* A kernel for short rows alone is likely to put several in a block. */
    if (!is_attention(plan) && planner_served_width(plan, 1025, true) <= 1024) {
        plan_many_rows(plan, PAST_A_GRID_OF_EIGHTS);
    }
}

static void plan_full(planner *plan) {
    const bool attention = is_attention(plan);
    size_t swept[MOST_SWEPT];
    for (size_t i = 0, count = list_sweep(swept, attention ? 512 : MILLION + 1); i < count; i++) {
        const size_t columns = swept[i];
        if (columns <= 8193) {
            add_every_recipe(plan, columns, 48000, 4);
            add_every_placement(plan, columns, 6);
            add_chain(plan, &recipe_mixed, columns + 1, 2 + columns % 23 % columns);
        } else {
            add_rows(plan, &recipe_mixed, columns < MILLION / 4 - 1 ? 12 : 4, columns);
        }
    }
    if (!attention) {
        add_every_recipe(plan, GPT2_VOCABULARY, 0, 4);
        add_every_recipe(plan, 131072, 0, 3);
        add_every_recipe(plan, 262147, 0, 1);
        add_rows(plan, &recipe_spike, 4099, 4099);
        add_rows(plan, &recipe_every_lane, 64, 131072);
        add_rows(plan, &recipe_every_block, 32, 262150);
        add_rows(plan, &recipe_comb, 257, 32771);
        add_rows(plan, &recipe_nan, 1285, 1027);
        add_rows(plan, &recipe_mixed, 2, 2 * MILLION + 5);
    }
    const size_t crowded[] = {512, 1024, 4099, GPT2_VOCABULARY, 131072};
    for (size_t i = 0; i < (attention ? 1 : COUNT(crowded)); i++) {
        plan_crowd(plan, crowded[i], (size_t)9 * MILLION);
    }
    plan_many_rows(plan, PAST_A_GRID_OF_EIGHTS);
}

void plan_suite(planner *plan) {
    if (plan->suite == SUITE_HUGE) {
        plan_huge(plan);
        return;
    }
    /* The largest first: its cases make many of the smaller suites' moved ones needless. */
    if (plan->suite >= SUITE_FULL) {
        plan_full(plan);
    }
    if (plan->suite >= SUITE_STANDARD) {
        plan_standard(plan);
    }
    plan_smoke(plan);
    add_edges(plan);
}
