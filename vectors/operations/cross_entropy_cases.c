/* Cases for cross_entropy: the usual rows, each with a target. */
#include "vectors/operations/cross_entropy.h"
#include "vectors/plan.h"

/* Kernels hold the log-sum-exp in f32, so a row whose maximum is far beyond this has no bound. */
static const double LARGEST_MAXIMUM = 0x1p15;

enum { HIDING_TERMS = 1 << TERM_BIAS | 1 << TERM_MASK | 1 << TERM_LENGTHS };

static void set_target(const draft *row, double target) {
    array_set(batch_array(&row->row, LOSS_TARGET), 0, target);
}

/* ---- Targets at this width ---- */

enum { LAST_AND_SURE, IGNORED, UNDERFLOWING, EVEN_ODDS, IMPOSSIBLE, TARGET_KINDS };

static size_t target_column(const draft *row) {
    const size_t kind = row->index % TARGET_KINDS;
    return row->index == 0                                     ? row->length - 1
           : kind == UNDERFLOWING && row->index < TARGET_KINDS ? row->length - 1 - row->length / 3
                                                               : draft_place(row);
}

static void draw_targets(draft *row) {
    const fixed crowd = fixed_log(row->length) + FIXED_ONE;
    const fixed far = (row->format == FORMAT_F64 ? -800 : -120) * FIXED_ONE;
    const fixed levels[TARGET_KINDS] = {[LAST_AND_SURE] = crowd + 4 * FIXED_ONE,
                                        [IGNORED] = -9 * FIXED_ONE,
                                        [UNDERFLOWING] = far,
                                        [EVEN_ODDS] = crowd,
                                        [IMPOSSIBLE] = -18 * FIXED_ONE};
    const size_t kind = row->index % TARGET_KINDS;
    draft_noise(row, 0, FIXED_ONE);
    draft_set(row, target_column(row), levels[kind] + draft_between(row, 0, FIXED_ONE));
}

/* Where a term hides the target, libraries differ on its gradient. */
static void finish_targets(draft *row) {
    const signature *kind = &row->row.kind;
    const size_t column = target_column(row);
    const bool is_ignored = row->index % TARGET_KINDS == IGNORED && kind->ignored.is_declared;
    set_target(row, is_ignored ? (double)kind->ignored.target : (double)column);
    if (row->index % TARGET_KINDS == IMPOSSIBLE && (stage_terms(kind) & HIDING_TERMS) == 0) {
        const size_t masked = row->index % 2 == 0 ? column : (column + 1) % row->length;
        draft_mask(row, masked, masked + 1);
    }
}

static const recipe recipe_targets = {
    .name = "targets",
    .hunts = "A target that is missed at this width, or whose probability is rounded; or an "
             "ignored row that is not.",
    .least_rows = (size_t)2 * TARGET_KINDS,
    .ample_rows = (size_t)8 * TARGET_KINDS,
    .stops_a_row = 1,
    .draw = draw_targets,
    .finish = finish_targets};

/* ---- A prompt ---- */

enum { PROMPT_ROWS = 4 };

static void finish_prompt(draft *row) {
    const double ignored = (double)row->row.kind.ignored.target;
    set_target(row, row->index < PROMPT_ROWS ? ignored : (double)target_column(row));
}

static const recipe recipe_prompt = {.name = "prompt",
                                     .hunts =
                                         "A launch whose first rows are ignored, or all of them.",
                                     .stops_a_row = 1,
                                     .draw = draw_targets,
                                     .finish = finish_prompt};

/* ---- The mean ---- */

static void draw_mean(draft *row) {
    for (size_t i = row->index; i < row->length; i += RUN_COLUMNS) {
        draft_set(row, row->length - 1 - i, -16384 * FIXED_ONE);
    }
    draft_set(row, 0, -8192 * FIXED_ONE);
}

static const recipe recipe_mean = {
    .name = "smoothing",
    .hunts = "A mean of the logits over another width, or with a run of columns left out.",
    .least_rows = 2,
    .ample_rows = 2,
    .draw = draw_mean};

/* ---- Any row ---- */

static bool counts_teeth(const recipe *method) {
    return method == &recipe_every_run || method == &recipe_every_column;
}

/* Smoothing makes the loss of a row with a hidden entry infinite, so rows about those have none. */
static double choose_smoothing(const draft *row, random_stream *shared) {
    static const double values[] = {0.1, 0.3, 0};
    const recipe *method = row->method;
    const bool needs_hiding =
        (method->bends & stage_terms(&row->row.kind) & HIDING_TERMS) != 0 || counts_teeth(method);
    return needs_hiding ? 0 : values[random_below(shared, method == &recipe_mean ? 2 : 3)];
}

static double put(const draft *row, tensor_id tensor, double value) {
    if (batch_has(&row->row, tensor)) {
        array_set(batch_array(&row->row, tensor), 0, dtype_round(FORMAT_F32, value));
    }
    return batch_parameter(&row->row, tensor, 0);
}

/* Gives each -inf a logit that is too low to count. */
static void unmask(draft *row, double peak) {
    const double magnitude = row->row.kind.magnitude > 0 ? row->row.kind.magnitude : INFINITY;
    const uint64_t low =
        number_within(row->format, dtype_encode(row->format, peak - 48), magnitude * 0.875);
    for (size_t i = 0; i < row->length; i++) {
        row->values[i] = row->values[i] == dtype_minus_infinity(row->format) ? low : row->values[i];
    }
}

/* The maximum, a stop of the tour or any column, or the next after that which is finite. */
static size_t choose_target(draft *row, uint64_t peak) {
    /* A shared bias hides any column but the first. */
    const bool is_first = row->row.kind.stage.shares_bias && row->method->bends != 0;
    const size_t kind = is_first ? 1 : row->index % 3;
    const size_t start = is_first    ? 0
                         : kind == 1 ? draft_stop(row, row->index / 3)
                                     : draft_below(row, row->length);
    for (size_t i = 0; i < row->length; i++) {
        const uint64_t bits = row->values[(start + i) % row->length];
        if (kind == 0 ? bits == peak : number_is_finite(row->format, bits)) {
            return (start + i) % row->length;
        }
    }
    return start;
}

static bool is_ordinary(const draft *row) {
    bool ordinary = true;
    for (size_t i = 0; ordinary && i < row->length; i++) {
        ordinary = dtype_decode(row->format, row->values[i]) < INFINITY;
    }
    return ordinary;
}

/* A cap makes +inf a number, so such a row has a gradient. Libraries differ on that of a hidden
 * target, so the first -inf becomes a 0 to aim at. False if there is none. */
static bool show_one(draft *row) {
    for (size_t i = 0; i < row->length; i++) {
        if (row->values[i] == dtype_minus_infinity(row->format)) {
            row->values[i] = 0;
            return true;
        }
    }
    return false;
}

void cross_entropy_draw(draft *row) {
    static const double z_losses[] = {1e-4, 0.03, 2e-3, 0};
    const signature *kind = &row->row.kind;
    random_stream shared = random_branch(row->shared, LOSS_SMOOTHING);
    const bool smooths = put(row, LOSS_SMOOTHING, choose_smoothing(row, &shared)) > 0;
    /* Beside a large z-loss, the rounding of the loss hides one term of a long sum. */
    const double z_loss = z_losses[row->method->finish != NULL ? 0 : random_below(&shared, 4)];
    put(row, LOSS_Z_LOSS, counts_teeth(row->method) ? 0 : z_loss);

    uint64_t peak = 0;
    bool has_peak = draft_finite_maximum(&peak, row);
    if (!has_peak && !is_ordinary(row) && stage_takes(kind, TERM_SOFTCAP) &&
        (stage_terms(kind) & HIDING_TERMS) != 0) {
        has_peak = show_one(row);
    }
    if (!has_peak && (stage_takes(kind, TERM_SINK) || kind->stage.fill != 0)) {
        row->values[0] = 0; /* or the maximum would be that sink or fill, which may be huge */
        has_peak = true;
    }
    if (smooths || fabs(dtype_decode(row->format, peak)) > LARGEST_MAXIMUM) {
        draft_limit(row, LARGEST_MAXIMUM);
        peak = number_within(row->format, peak, LARGEST_MAXIMUM);
    }
    const size_t target = choose_target(row, peak);
    if (smooths && has_peak) {
        unmask(row, dtype_decode(row->format, peak));
    }
    /* A kernel may multiply an ignored row by 0, unless it declares that garbage can be hidden. */
    const bool is_ignored = kind->ignored.is_declared && row->index % 7 == 5 &&
                            row->method->finish == NULL &&
                            (kind->hides_garbage || (has_peak && is_ordinary(row)));
    set_target(row, is_ignored ? (double)kind->ignored.target : (double)target);
}

void cross_entropy_hunt(planner *plan, size_t columns) {
    plan_runs(plan, columns);
    plan_hunt(plan, &recipe_targets, columns, columns > 16384 ? UNDERFLOWING + 1 : TARGET_KINDS);
    if (plan->kind.declared >> LOSS_SMOOTHING & 1U) {
        plan_hunt(plan, &recipe_mean, columns, 1);
    }
}

void cross_entropy_plan(planner *plan) {
    static const size_t columns[] = {67, 3, 259, 2, 32, 8};
    plan_rows(plan);
    const size_t count = plan->level == SUITE_SMOKE ? 2 : COUNT(columns);
    for (size_t i = 0; plan->level <= SUITE_STANDARD && i < count; i++) {
        plan_length(plan, &recipe_targets, columns[i] + 20, columns[i]);
        if (plan->kind.ignored.is_declared) {
            const size_t rows[] = {PROMPT_ROWS, PROMPT_ROWS + 1, 1};
            planner_add(plan, (case_spec){.recipe = &recipe_prompt,
                                          .rows = rows[i % COUNT(rows)],
                                          .parts = 1,
                                          .columns = columns[i]});
        }
        if (plan->kind.declared >> LOSS_SMOOTHING & 1U) {
            plan_length(plan, &recipe_mean, 2, columns[i]);
        }
    }
}
