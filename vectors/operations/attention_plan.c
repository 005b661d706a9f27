/* The cases of attention. Each is made at sizes that the kernel serves, and they take turns at its
 * head sizes and groups. */
#include "vectors/operations/attention.h"
#include "vectors/plan.h"

#include <stdlib.h>

enum { MOST_CHOICES = 8, LONGEST = 131072, LARGEST_SQUARE = 4099, MOST_SCORES = 1 << 25 };
enum { MOST_READ = 1 << 26 }; /* values of k, counted for each head that reads them */

typedef struct {
    size_t count, of[MOST_CHOICES];
} choices;

typedef struct {
    planner *plan;
    choices dims, groups;
    size_t turn;
} planning;

typedef struct {
    size_t queries, keys;
} extent;

static void offer(choices *made, size_t size) {
    if (made->count < MOST_CHOICES && (made->count == 0 || size > made->of[made->count - 1])) {
        made->of[made->count++] = size;
    }
}

/* Each size that is listed; of a range, both ends and some between. */
static choices choose(const size_list *list, size_t most, choices otherwise) {
    choices made = {0};
    for (size_t i = 0; i < list->count; i++) {
        const size_t first = list->ranges[i].first;
        const size_t last = list->ranges[i].last < most ? list->ranges[i].last : most;
        choices own = {1, {first}};
        for (size_t inner = (last + 3) / 4; inner < last; inner += (last + 3) / 4 + 1) {
            offer(&own, inner);
        }
        offer(&own, last);
        for (size_t j = 0; j < own.count && made.count < MOST_CHOICES; j++) {
            made.of[made.count++] = own.of[j];
        }
    }
    return made.count > 0 ? made : otherwise;
}

static size_t least_of(const choices *all) {
    size_t least = all->of[0];
    for (size_t i = 1; i < all->count; i++) {
        least = all->of[i] < least ? all->of[i] : least;
    }
    return least;
}

static size_t nearest(const size_list *list, size_t wanted) {
    size_t best = list->count > 0 ? list->ranges[0].first : wanted;
    for (size_t i = 0; i < list->count; i++) {
        const size_range range = list->ranges[i];
        const size_t own = wanted < range.first  ? range.first
                           : wanted < range.last ? wanted
                                                 : range.last;
        best = llabs((long long)(own - wanted)) < llabs((long long)(best - wanted)) ? own : best;
    }
    return best;
}

/* A large case has the smallest head size and group on offer. */
static case_spec shaped(planning *on, const recipe *method, size_t rows, size_t key_heads,
                        extent wanted) {
    const planner *plan = on->plan;
    const size_t turn = on->turn++;
    case_spec spec = {.recipe = method,
                      .rows = rows,
                      .parts = 1,
                      .key_heads = key_heads,
                      .queries = nearest(&plan->served->queries, wanted.queries),
                      .columns = planner_served_width(plan, wanted.keys, true)};
    /* Libraries disagree on where a window lies that starts past the last key. */
    if (plan->kind.causal == CAUSAL_TOP_LEFT && plan->kind.window_keys > 0 &&
        spec.queries > spec.columns) {
        spec.columns = planner_served_width(plan, spec.queries, true);
    }
    spec.is_launched_once = spec.queries * spec.columns > 1 << 15 || spec.columns > 1 << 11;
    const bool is_large = spec.queries * spec.columns > 1 << 17 || spec.columns > 1 << 13;
    spec.dim = is_large ? least_of(&on->dims) : on->dims.of[turn % on->dims.count];
    spec.heads = key_heads * (is_large ? least_of(&on->groups)
                                       : on->groups.of[turn / on->dims.count % on->groups.count]);
    return spec;
}

static void list(const planning *on, case_spec spec) {
    if (spec.columns > 0 &&
        (double)spec.queries * (double)spec.columns * (double)(spec.heads * spec.rows) <=
            8.0 * MOST_SCORES) {
        planner_add_here(on->plan, spec);
    }
}

/* Aligned to the top left, no query sees a key past its own number. */
static extent seeing_all(const planning *on, extent wanted) {
    const bool is_square = on->plan->kind.causal == CAUSAL_TOP_LEFT && wanted.keys > wanted.queries;
    return is_square ? (extent){wanted.keys, wanted.keys} : wanted;
}

static void add(planning *on, const recipe *method, size_t rows, size_t key_heads, extent wanted) {
    list(on, shaped(on, method, rows, key_heads, wanted));
}

static void add_seen(planning *on, const recipe *method, size_t key_heads, extent wanted) {
    const extent whole = seeing_all(on, wanted);
    if (whole.queries <= 300 || whole.queries == wanted.queries) {
        add(on, method, 1, key_heads, whole);
    }
}

static void add_every_key(planning *on, extent wanted) {
    case_spec spec = shaped(on, &recipe_every_key, 1, 1, wanted);
    const size_t key_heads = (spec.columns - 1) / (KEYS_A_DIMENSION * spec.dim) + 1;
    spec.key_heads *= key_heads;
    spec.heads *= key_heads;
    list(on, spec);
}

static void add_decoding(planning *on, size_t keys) {
    if (keys <= 300 || on->plan->kind.causal != CAUSAL_TOP_LEFT) {
        add_every_key(on, (extent){1, keys});
    }
}

/* The rows of the other operations, a row to each query. */
static void add_probes(planning *on, const extent *sizes, size_t count) {
    for (size_t i = 0; recipe_catalogue[i] != NULL; i++) {
        const recipe *method = recipe_catalogue[i];
        if (method->needs == 0 && method->only == NULL) {
            add_seen(on, method, 2, sizes[i % count]);
        }
    }
}

static void add_terms(planning *on, const extent *sizes, size_t count) {
    for (size_t i = 0; i < count; i++) {
        add(on, &recipe_fused, 3, 2, seeing_all(on, sizes[i]));
        for (term_id term = 0; term < TERM_COUNT; term++) {
            if (stage_takes(&on->plan->kind, term)) {
                add(on, &recipe_of_term[term], 3, 2, seeing_all(on, sizes[i]));
            }
        }
    }
}

/* Three key heads tell the size of a group from their number, or else two do. */
static void add_dense(planning *on, extent wanted) {
    for (size_t i = 0; i < on->dims.count * on->groups.count && i < 2 * (size_t)MOST_CHOICES; i++) {
        case_spec spec = shaped(on, &recipe_dense, 2, 3, wanted);
        spec.key_heads -= spec.heads == 9;
        spec.heads = spec.heads == 9 ? 6 : spec.heads;
        list(on, spec);
    }
}

/* Each query's last key and its first pass every place in a tile. */
static void add_edges(planning *on, size_t queries) {
    const size_t window = on->plan->kind.window_keys;
    add(on, &recipe_every_edge, 1, 1, (extent){queries, queries});
    const extent past_the_window =
        seeing_all(on, (extent){queries < 300 ? queries : 300, window + queries + 2});
    if (window > 0 && past_the_window.queries <= 2 * (size_t)LARGEST_SQUARE) {
        add(on, &recipe_every_edge, 1, 1, past_the_window);
        add_decoding(on, past_the_window.keys);
    }
}

static void add_smoke(planning *on) {
    static const extent probes[] = {{8, 33}, {5, 67}, {17, 17}};
    add_probes(on, probes, COUNT(probes));
    add_terms(on, &(extent){8, 35}, 1);
    add_dense(on, (extent){5, 33});
    add_edges(on, 131);
    add_decoding(on, 1);
    add_decoding(on, 4099);
    add(on, &recipe_every_edge, 3, 1, (extent){7, 130});
    add(on, &recipe_every_edge, 3, 1, (extent){67, 7});
    add(on, &recipe_low_scores, 1, 4, (extent){19, 19});
    add(on, &recipe_noise, 2, 2, (extent){16, 70});
    add(on, &recipe_nan_inputs, 1, 3, (extent){5, 19});
    add_seen(on, &recipe_small_addends, 1, (extent){1, 300});
    add_seen(on, &recipe_gpt2_heads, 2, (extent){32, 32});
    for (unsigned placement = PLACED_STRIDED; placement <= PLACED_UNALIGNED; placement++) {
        case_spec spec = shaped(on, &recipe_dense, 3, 1, (extent){3, 37});
        spec.placement = placement;
        list(on, spec);
    }
}

static void add_widths(planning *on, size_t widest_probe) {
    const widths *served = on->plan->served;
    for (size_t i = 0, keys; (keys = plan_swept_width(i, LONGEST)) > 0; i++) {
        if (keys <= widest_probe) {
            add_decoding(on, keys);
            add_seen(on, &recipe_mixed, 1, (extent){1 + i % 3 * 5, keys});
        }
    }
    for (size_t keys = 1; keys < LONGEST; keys = plan_band_end(keys)) {
        add_decoding(on, keys);
    }
    add_decoding(on, LONGEST);
    for (size_t i = 0; i < 2 * served->edge_count; i++) {
        add_decoding(on, served->edges[i / 2] + i % 2);
    }
    for (size_t i = 0; i < served->range_count; i++) {
        add_decoding(on, served->ranges[i].first + (served->ranges[i].first == 0));
        add_decoding(on, served->ranges[i].last < 8 * (size_t)LONGEST ? served->ranges[i].last
                                                                      : LONGEST);
    }
}

/* Kernels choose their tiles and splits by the head size and the group, so each of those meets the
 * large cases too. Drafts of a few tokens make several queries in decoding. */
static void add_large_paths(const planning *all) {
    for (size_t i = 0; i < all->dims.count || i < all->groups.count; i++) {
        const size_t dim = all->dims.of[i < all->dims.count ? i : 0],
                     group = all->groups.of[i < all->groups.count ? i : 0];
        planning on = {all->plan, {1, {dim}}, {1, {group}}, 0};
        /* Larger heads get fewer keys still, since the judge pays for each dimension. */
        const size_t size = dim > 128 ? dim : 128,
                     most_keys = MOST_READ / size * 128 / size / group;
        add(&on, &recipe_every_edge, 1, 1, (extent){1027, 1027});
        add_decoding(&on, most_keys < LONGEST ? most_keys : LONGEST);
        if (on.plan->kind.causal != CAUSAL_TOP_LEFT) {
            add(&on, &recipe_every_edge, 2, 1,
                (extent){4, most_keys < LONGEST ? most_keys / 4 : 32771});
        }
    }
}

static void add_standard(planning *on) {
    static const extent probes[] = {{33, 259}, {64, 130}, {16, 2}},
                        decoding[] = {{1, 1025}, {4, 515}};
    static const extent terms[] = {{16, 3}, {16, 131}, {1, 259}};
    static const extent unequal[] = {{1, 2},    {2, 1},     {2, 259},   {64, 128},
                                     {128, 64}, {129, 515}, {259, 130}, {300, 1100}};
    static const recipe *const long_rows[] = {
        &recipe_ramp,    &recipe_spike,         &recipe_comb,          &recipe_low_peak,
        &recipe_plateau, &recipe_masked_prefix, &recipe_small_addends, NULL};
    add_probes(on, probes, COUNT(probes));
    add_probes(on, decoding, COUNT(decoding));
    add_terms(on, terms, COUNT(terms));
    add_widths(on, 8193);
    for (size_t i = 0; i < COUNT(unequal); i++) {
        add(on, &recipe_every_edge, 1 + (i < 5), 1, unequal[i]);
        add_every_key(on, unequal[i]);
    }
    for (size_t queries = 1; queries <= 1024; queries *= 4) {
        add_edges(on, queries);
        add_edges(on, queries + 3);
    }
    for (size_t i = 0; long_rows[i] != NULL; i++) {
        add_seen(on, long_rows[i], 2, (extent){2, 4099});
        add_seen(on, long_rows[i], 1, (extent){1 + i % 2 * 3, i % 3 == 0 ? LONGEST : 32771});
    }
    add_every_key(on, (extent){515, 515});
    if (on->plan->kind.causal == CAUSAL_TOP_LEFT) {
        add_every_key(on, (extent){2049, 2049});
        add(on, &recipe_small_addends, 1, 1, (extent){1100, 1100});
        add(on, &recipe_ramp, 1, 1, (extent){1100, 1100});
    }
    add_dense(on, (extent){67, 131});
    add_dense(on, (extent){1, 300});
    add(on, &recipe_dense, 1, 2, (extent){130, 66});
    add(on, &recipe_low_scores, 2, 4, (extent){1, 131});
    add(on, &recipe_low_scores, 1, 4, (extent){70, 131});
    add(on, &recipe_noise, 2, 2, (extent){128, 128});
    add(on, &recipe_noise, 2, 1, (extent){1, 4099});
    add(on, &recipe_nan_inputs, 1, 3, (extent){3, 259});
    add(on, &recipe_gpt2_heads, 1, 4, (extent){GPT2_CONTEXT, GPT2_CONTEXT});
    add(on, &recipe_dense, 67, 1, (extent){1, 5});
    add(on, &recipe_dense, 1, 131, (extent){2, 5});
    add(on, &recipe_every_edge, 1, 1, (extent){LARGEST_SQUARE, 19});
    add_large_paths(on);
    /* Decoding, split decoding and prefill each lay out heads and the batch in a way of their own.
     */
    add(on, &recipe_dense, 1, 131, (extent){1, 5});
    for (size_t i = 0; i < 2; i++) {
        const extent size = i == 0 ? (extent){1, 1100} : (extent){35, 35};
        add(on, &recipe_dense, 1, 35, size);
        add(on, &recipe_dense, 35, 1, size);
    }
}

static void add_full(planning *on) {
    static const extent probes[] = {{128, 127}, {65, 1027}, {3, 8197}};
    for (size_t i = 0; i < COUNT(probes); i++) {
        add_probes(on, &probes[i], 1);
    }
    add_widths(on, LONGEST);
    add_edges(on, LARGEST_SQUARE);
    add_every_key(on, (extent){LARGEST_SQUARE, LARGEST_SQUARE});
    add_dense(on, (extent){257, 259});
    add(on, &recipe_noise, 1, 2, (extent){1024, 1024});
}

static void add_huge(planning *on) {
    add_decoding(on, 4 * (size_t)LONGEST + 3);
    case_spec tall = shaped(on, &recipe_dense, 7, 1, (extent){1, 2});
    tall.launch_rows = PAST_A_GRID_AXIS + tall.rows;
    if (tall.queries * tall.columns <= 256) {
        list(on, tall);
    }
}

void attention_plan(planner *plan) {
    planning on = {plan, choose(&plan->served->dims, 256, (choices){2, {64, 128}}),
                   choose(&plan->served->groups, 8, (choices){1, {1}}), 0};
    if (plan->level == SUITE_SMOKE) {
        add_smoke(&on);
    } else if (plan->level == SUITE_STANDARD) {
        add_standard(&on);
    } else if (plan->level == SUITE_FULL) {
        add_full(&on);
    } else {
        add_huge(&on);
    }
}
