/* Launches the failing input with its values changed in many ways. A change that cures the failure
 * says where it holds. One that does not is a fresh input, which a true cause must explain too. */
#include "harness/diagnose/study/lab.h"

#include "harness/base/text.h"
#include "harness/diagnose/study/changes.h"
#include "harness/diagnose/study/fresh.h"
#include "vectors/stage.h"

#include <math.h>
#include <string.h>

static void count_failure(lab *on, tally *fresh, const diagnosis *found) {
    const cause_id leader = cause_find(found->cause);
    fresh->failures++;
    fresh->leads[leader]++;
    fresh->fits[leader]++;
    for (size_t i = 0; i < OTHER_CAUSES; i++) {
        fresh->fits[found->also_fits[i] ? cause_find(found->also_fits[i]) : 0]++;
        fresh->allows[found->not_ruled_out[i] ? cause_find(found->not_ruled_out[i]) : 0]++;
    }
    if (fresh->explanations[leader] == NULL) {
        fresh->explanations[leader] = strdup(found->explanation);
        on->is_short_of_memory |= fresh->explanations[leader] == NULL;
    }
}

static bool is_changed(const batch *next, const batch *base) {
    FOR_INPUTS(tensor, next) {
        if (batch_width(next, tensor) != batch_width(base, tensor) ||
            !array_equals(batch_array(next, tensor), batch_array(base, tensor))) {
            return true;
        }
    }
    return false;
}

/* Takes over `next`. A change that changes nothing FAILS, and is no fresh input. With `fresh` NULL,
 * a failure is not looked into. */
static outcome try_changed(lab *on, tally *fresh, problem next, change *how, double amount) {
    if (next.data.rows > 0) {
        how(&next.data, amount);
    }
    if (next.data.rows == 0 || !is_changed(&next.data, &on->base->data)) {
        const outcome same = next.data.rows > 0 ? FAILS : UNTRIED;
        batch_free(&next.data);
        return same;
    }
    diagnosis found;
    const outcome result = lab_try(on, next, fresh != NULL ? &found : NULL);
    if (result == FAILS && fresh != NULL) {
        count_failure(on, fresh, &found);
    }
    return result;
}

static outcome vary(lab *on, tally *fresh, change *how, double amount) {
    return try_changed(on, fresh, lab_copy(on), how, amount);
}

/* A change may cure one input by accident. Before it is told, it must spare noise too, as far as
 * this cause goes. */
static bool cures_noise(lab *on, change *how, double amount) {
    const size_t size = on->base->data.size[operation_axis(on->row.kind.op)];
    const size_t unit = on->base->claim.columns.multiple;
    bool is_so = true;
    for (size_t seed = 0; is_so && seed < 3; seed++) {
        problem noise = fresh_problem(on, size + seed / 2 * 32 * unit, seed);
        diagnosis found;
        if (noise.data.rows > 0) {
            how(&noise.data, amount);
        }
        is_so = lab_try(on, noise, &found) != FAILS || !lab_shares_cause(on, &found);
    }
    return is_so;
}

/* ---- Edges among values ---- */

/* Values of the carrier's format are in the order of their bits, on either side of 0. */
typedef struct {
    change *how;
    format_id format;
    double sign;
} scale;

static double value_at(const scale *along, int64_t bits) {
    return along->sign * dtype_decode(along->format, (uint64_t)bits);
}

static outcome try_value(lab *on, int64_t bits, void *context) {
    const scale *along = context;
    problem next = lab_copy(on);
    if (next.data.rows > 0) {
        along->how(&next.data, value_at(along, bits));
    }
    return lab_try(on, next, NULL);
}

/* To the digits of bf16, which has the range of f32. */
static bool find_edge(lab *on, change *how, double edge[2]) {
    scale along = {how, FORMAT_BF16, edge[1] < 0 ? -1 : 1};
    int64_t passing = (int64_t)dtype_encode(along.format, fabs(edge[0]));
    int64_t failing = (int64_t)dtype_encode(along.format, fmin(fabs(edge[1]), 3e38));
    const bool is_found = passing < failing && try_value(on, failing, &along) == FAILS &&
                          lab_bisect(on, &passing, &failing, try_value, &along);
    const double largest = dtype_largest(signature_format(&on->row.kind, lab_carrier(&on->row)));
    edge[0] = value_at(&along, passing);
    edge[1] = copysign(fmin(fabs(value_at(&along, failing)), largest), along.sign);
    return is_found && fabs(edge[0]) >= 0.25;
}

static outcome try_column(lab *on, int64_t column, void *tensor) {
    problem next = lab_copy(on);
    if (next.data.rows > 0) {
        array_fill(batch_array(&next.data, *(tensor_id *)tensor), (uint64_t)column);
    }
    return lab_try(on, next, NULL);
}

/* ---- The variations ---- */

static void take_out_specials(lab *on, tally *fresh) {
    static const struct {
        double example;
        const char *name;
        unsigned cures;
    } classes[] = {{NAN, "NaN", NO_NAN},
                   {INFINITY, "+inf", NO_NAN},
                   {-INFINITY, "-inf", 0},
                   {-0.0, "-0", NO_MINUS_ZERO},
                   {1, "subnormals", 0}};
    for (size_t i = 0; i < sizeof classes / sizeof *classes; i++) {
        if (vary(on, fresh, change_special, classes[i].example) == PASSES) {
            fresh->needs_special |= !isfinite(classes[i].example);
            fresh->cured |= classes[i].cures;
            double edge[] = {0, classes[i].example};
            if (isinf(edge[1]) && lab_carries_logits(&on->row) &&
                find_edge(on, change_infinity, edge)) {
                tally_note(fresh, MERELY_LARGE, fabs(edge[1]) < 1e30 ? FAILS : UNTRIED);
                lab_note(on, "holds", "That input needs its %s, or a value from %.4g on.",
                         classes[i].name, edge[1]);
                lab_note_cap(on, edge[1]);
            } else if (cures_noise(on, change_special, classes[i].example)) {
                lab_note(on, "holds", "That input needs its %s.", classes[i].name);
            }
        }
    }
}

static remedy remedy_without(const char *input) {
    static const struct {
        const char *input;
        remedy without;
    } inputs[] = {{"sink", NO_SINK},
                  {"smoothing", NO_LOSS_TERM},
                  {"z_loss", NO_LOSS_TERM},
                  {"q", NO_SCORES},
                  {"scale", NO_SCALE}};
    remedy found = 0;
    for (size_t i = 0; i < sizeof inputs / sizeof *inputs; i++) {
        found |= strcmp(inputs[i].input, input) == 0 ? inputs[i].without : 0;
    }
    return found;
}

/* Bit c is set if noise fails with that input at column c, of at most 64. */
static uint64_t failing_columns(lab *on, tensor_id tensor, size_t seed, size_t *columns) {
    batch noise;
    uint64_t failing = 0;
    *columns = fresh_draw(&noise, on, NOISE, seed) && noise.columns <= 64 ? noise.columns : 0;
    for (size_t column = 0; column < *columns; column++) {
        array_fill(batch_array(&noise, tensor), column);
        const observation seen = lab_observe(on, &noise);
        failing |= (uint64_t)(!observation_passes(seen) && seen.has_outputs) << column;
    }
    batch_free(&noise);
    return failing;
}

static void sweep_column(lab *on, tensor_id tensor) {
    size_t columns;
    const uint64_t failing = failing_columns(on, tensor, 0, &columns);
    const size_t count = (size_t)__builtin_popcountll(failing);
    if (count == 0 || count == columns || failing != failing_columns(on, tensor, 1, &columns)) {
        return;
    }
    const size_t first = (size_t)__builtin_ctzll(failing);
    const size_t last = 63 - (size_t)__builtin_clzll(failing);
    lab_note(on, "holds", "Noise of %zu columns fails only with the %s at %s%s.", columns,
             on->row.kind.op->tensors[tensor].name, count <= last - first ? "some of the " : "",
             lab_places("column", first, last).text);
}

static void make_terms_plain(lab *on, tally *fresh, bool is_telling) {
    const batch *data = &on->base->data;
    FOR_INPUTS(tensor, data) {
        const tensor_spec *spec = &data->kind.op->tensors[tensor];
        /* With no values to weigh, anything passes. */
        const bool is_idle =
            tensor == lab_carrier(data) ||
            tensor == (operation_has(data->kind.op, OP_QUERIES) ? KEYS_INPUT : LEADING_INPUT);
        if (spec->is_column) {
            sweep_column(on, tensor);
        }
        const outcome result = is_idle ? UNTRIED : vary(on, fresh, change_plain, tensor);
        if (tally_note(fresh, remedy_without(spec->name), result) != PASSES || !is_telling ||
            tensor == LEADING_INPUT) {
            continue;
        }
        int64_t passing = 0, failing = (int64_t)batch_value(&on->row, tensor, 0);
        if (spec->is_column && failing > 1 && on->failed.found.first_failure.has_values &&
            lab_bisect(on, &passing, &failing, try_column, &tensor)) {
            lab_note(on, "holds", "It passes with the %s at %s, and fails at %s.", spec->name,
                     lab_number((uint64_t)passing).text, lab_number((uint64_t)failing).text);
        } else if (signature_format(&data->kind, tensor) == FORMAT_BOOL ||
                   spec->plain == INFINITY) {
            lab_note(on, "holds", "It passes if nothing is hidden by the %s.", spec->name);
        } else if (cures_noise(on, change_plain, tensor)) {
            lab_note(on, "holds", "It passes if %s is %g.", spec->name, batch_plain(data, tensor));
        }
    }
    fresh->uncured &= ~(fresh->cured & NO_LOSS_TERM); /* either will do */
}

/* An input that is narrowed on its way in is harmless once it is narrow already, in any row. */
static void make_inputs_coarse(lab *on, bool needs_ties) {
    FOR_INPUTS(tensor, &on->base->data) {
        batch noise = {0};
        if (!(needs_ties && tensor == lab_carrier(&on->row)) &&
            vary(on, NULL, change_coarse, tensor) == PASSES && fresh_draw(&noise, on, NOISE, 0)) {
            /* Only a choice needs close values to show it. */
            const bool shows = on->failed.found.first_failure.kind == FAILURE_INDEX ||
                               !observation_passes(lab_observe(on, &noise));
            change_coarse(&noise, tensor);
            if (shows && observation_passes(lab_observe(on, &noise))) {
                lab_note(on, "holds", "It passes if %s has only 8 significant bits.",
                         noise.kind.op->tensors[tensor].name);
            }
        }
        batch_free(&noise);
    }
}

#define HINT(fresh, i, ...) text_append((fresh)->hints[i], sizeof *(fresh)->hints, __VA_ARGS__)

static void move_level(lab *on, tally *fresh, bool is_telling) {
    const double top = change_top(batch_array(&on->row, lab_carrier(&on->row)));
    const bool needs_level = tally_note(fresh, AT_ZERO, vary(on, fresh, change_level, 0)) == PASSES;
    double edge[] = {0, top};
    const bool has_edge = needs_level && find_edge(on, change_level, edge);
    if (has_edge && (is_telling || fabs(edge[1]) > 8)) {
        HINT(fresh, 0, "It passes with the row's maximum at %.5g, and fails at %.5g.", edge[0],
             edge[1]);
    } else if (needs_level && is_telling && top != 0) {
        HINT(fresh, 0, "It passes with the row's maximum at 0, and fails at %.5g.", top);
    }
    /* Far out, many faults give the same NaN. Each begins at a level of its own. */
    const double levels[] = {-3, 20, has_edge ? 1.5 * fabs(edge[1]) : 200};
    for (size_t i = 0; i < sizeof levels / sizeof *levels; i++) {
        vary(on, fresh, change_level, top < 0 ? -levels[i] : levels[i]);
    }
    for (int i = 0; needs_level && i < 2; i++) {
        tally_note(fresh, MIRRORED, vary(on, fresh, change_level, -top * (1 - 0.11 * i)));
    }
}

/* Beside a huge maximum, a small depth would be rounded away. */
static void change_depth_from_zero(const batch *data, double amount) {
    change_level(data, 0);
    change_depth(data, amount);
}

static void move_logits(lab *on, tally *fresh, bool is_telling) {
    move_level(on, fresh, is_telling);
    double depth[] = {2, 1e38};
    if (tally_note(fresh, SHALLOW, vary(on, fresh, change_depth, depth[0])) == PASSES &&
        is_telling && !(fresh->cured & AT_ZERO) && find_edge(on, change_depth_from_zero, depth)) {
        HINT(fresh, 1, "That input needs an entry %.4g or more below the maximum.", depth[1]);
        for (int i = 1; i <= 2; i++) {
            vary(on, fresh, change_depth_from_zero, depth[1] * (1 + i / 4.0));
        }
    }
    tally_note(fresh, SORTED, vary(on, fresh, change_sort, 0));
    vary(on, fresh, change_reverse, 0);
}

static void change_input(const batch *data, double input) {
    change_redraw(data, (tensor_id)input, 2);
}

/* A term's value may make one fault look like another: a scale of 2 like a term counted twice. */
static void redraw_terms(lab *on, tally *fresh) {
    FOR_INPUTS(tensor, &on->base->data) {
        if (on->row.kind.op->tensors[tensor].is_declared &&
            !dtype_is_integer(signature_format(&on->row.kind, tensor))) {
            vary(on, fresh, change_input, tensor);
        }
    }
}

/* These owe the failing input nothing but its shape. */
static void try_tame_rows(lab *on, tally *fresh) {
    const outcome tame = tally_note(fresh, TAME, vary(on, fresh, change_tame, 0.75));
    if (fresh->is_common && tame == FAILS) {
        lab_note(on, "holds", "Plain noise fails too.");
    }
    if (lab_carries_logits(&on->row) && !stage_takes(&on->row.kind, TERM_SOFTCAP)) {
        tally_note(fresh, TAME_HIGH, vary(on, NULL, change_tame, 1000));
        tally_note(fresh, TAME_LOW, vary(on, NULL, change_tame, -1000));
        tally_note(fresh, TAME_DEEP, vary(on, NULL, change_spread, 1e4));
        tally_note(fresh, TAME_DEEP, vary(on, NULL, change_spread, -1e4));
    }
}

/* The remedies that leave in place what they are meant to take away. */
static unsigned idle_remedies(const lab *on, const tally *fresh) {
    const signature *kind = &on->row.kind;
    const bool hides_by_place = kind->causal != CAUSAL_NO || kind->window_keys > 0;
    const bool has_other_logits =
        stage_terms(kind) != 0 || fresh->needs_special || operation_has(kind->op, OP_TAKES_STATES);
    return (hides_by_place ? UNHIDDEN | TAME : 0) | (has_other_logits ? AT_ZERO | SHALLOW : 0) |
           (kind->op->maximum != 0 ? SHALLOW : 0);
}

/* The narrowest failure is often too small to tell two causes apart. */
static void widen(lab *on, tally *fresh) {
    const axis_id axis = operation_axis(on->row.kind.op);
    const size_t size = on->base->data.size[axis];
    const size_t unit = lab_unit(on, axis);
    const size_t sizes[] = {size + 2 * unit, size + 32 * unit, size + 256 * unit};
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
        try_changed(on, fresh, lab_resized(on, on->base, axis, sizes[i]), change_jitter, (double)i);
        problem noisy = lab_resized(on, on->base, axis, sizes[i]);
        if (noisy.data.rows > 0) {
            change_noise(&noisy.data, (double)i);
        }
        const bool sorts = i > 0 && lab_carries_logits(&noisy.data);
        if (try_changed(on, fresh, noisy, sorts ? change_sort : change_scatter, 0) == FAILS &&
            sorts) {
            tally_note(fresh, SORTED, FAILS);
        }
    }
}

void variations_try(lab *on, tally *fresh) {
    take_out_specials(on, fresh);
    tally_note(fresh, FINITE, vary(on, NULL, change_finite, 0));
    /* A failure at the edge of its bound passes after any change, so no change is telling. */
    int passing = 0;
    for (int seed = 1; seed <= 3; seed++) {
        passing += vary(on, fresh, change_jitter, seed) == PASSES;
    }
    const bool is_robust = passing < 2;
    const bool gives_index = on->failed.found.first_failure.kind == FAILURE_INDEX;
    fresh->is_common = vary(on, fresh, change_noise, 1) == FAILS;
    const outcome scattered = vary(on, fresh, change_scatter, 1);
    const bool needs_ties =
        vary(on, fresh, change_scatter, 2) == PASSES && scattered == PASSES && gives_index;
    if (needs_ties && cures_noise(on, change_scatter, 1)) {
        HINT(fresh, 2, "That input needs values that are equal, or nearly so.");
    }
    if (gives_index && !fresh->needs_special && !(fresh->cured & NO_MINUS_ZERO) &&
        *fresh->hints[2] == '\0' && vary(on, NULL, change_positive, 1) == PASSES) {
        HINT(fresh, 2, "It passes if no value is negative.");
    }
    if (lab_carries_logits(&on->row)) {
        move_logits(on, fresh, is_robust && !fresh->is_common && !fresh->needs_special);
    }
    tally_note(fresh, UNHIDDEN, vary(on, fresh, change_unhide, 0));
    make_terms_plain(on, fresh, is_robust);
    if (is_robust) {
        make_inputs_coarse(on, needs_ties);
    }
    try_tame_rows(on, fresh);
    if (on->failed.found.first_failure.kind == FAILURE_VALUE) {
        redraw_terms(on, fresh);
    }
    widen(on, fresh);
    fresh->uncured &= ~idle_remedies(on, fresh);
    if ((fresh->cured & ~fresh->uncured & SORTED) && is_robust && (!gives_index || on->row.k > 1) &&
        !fresh->needs_special && cures_noise(on, change_sort, 0)) {
        HINT(fresh, 3,
             "That input passes once it is sorted from the largest, so that its maximum never "
             "rises.");
    }
}
