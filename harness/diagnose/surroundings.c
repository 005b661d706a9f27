#include "harness/diagnose/surroundings.h"

#include "vectors/stage.h"

#include <inttypes.h>
#include <math.h>

enum { GRID_AXIS = 65535, VECTOR_BYTES = 16 };

static bool passes_with(investigation *on, launch_style style) {
    return observation_passes(experiment_run(&on->setup, on->call, on->row, style));
}

/* ---- The size of the launch ---- */

void surroundings_blame_size(investigation *on, const problem *posed) {
    const contract *claim = on->setup.claim;
    const uint64_t wanted = problem_rows(posed);
    const uint64_t rows = wanted < claim->rows.last ? wanted : claim->rows.last;
    const double elements = (double)rows * (double)batch_width(on->call, LEADING_INPUT);
    const double bytes = elements * dtypes[claim->kind.format].bytes;
    if (rows <= GRID_AXIS && bytes < 0x1p31) {
        return;
    }
    /* Each of the distinct rows follows each of its neighbours in so many. */
    const size_t distinct = posed->data.rows;
    size_t few = distinct < 64 ? 2 * distinct + 1 : distinct;
    few = few < claim->rows.first ? claim->rows.first : few;
    const batch inputs = batch_inputs(on->call);
    batch fewer;
    if (batch_repeat(&fewer, &inputs, few) && few < rows) {
        launch_style style = on->style;
        /* This one is never the right answer, so that unwritten rows show. */
        style.poison = on->wrong->kind == FAILURE_UNWRITTEN ? POISON_LARGE : style.poison;
        /* The failing row may pass where it first stands and fail where it stands next. */
        const size_t row = on->row % distinct;
        const size_t places[] = {row, row + distinct < few ? row + distinct : row};
        const bool passes =
            observation_passes(experiment_run(&on->setup, &fewer, places[0], style)) &&
            observation_passes(experiment_run(&on->setup, &fewer, places[1], style));
        if (passes && bytes >= 0x1p31) {
            ranking_add(&on->list, CAUSE_OFFSET_OVERFLOW, FITS,
                        "The same values pass in %zu rows, and fail in %" PRIu64
                        " rows, which hold "
                        "2^%.1f elements in 2^%.1f bytes: an offset is computed in 32 bits.",
                        few, rows, log2(elements), log2(bytes));
        }
        if (passes && rows > GRID_AXIS) {
            ranking_add(&on->list, CAUSE_ROW_LIMIT, FITS,
                        "The same values pass in %zu rows, and fail in %" PRIu64 ": a grid's y and "
                        "z axes end at 65,535, and a launch beyond that fails.",
                        few, rows);
        }
    }
    batch_free(&fewer);
}

/* ---- Placement ---- */

void surroundings_blame_earlier_calls(investigation *on) {
    launch_style style = on->style;
    style.poison = on->wrong->kind == FAILURE_UNWRITTEN ? POISON_LARGE : style.poison;
    /* One launch cannot show that two differ. */
    if (on->wrong->kind == FAILURE_UNREPEATABLE || !remote_distrust(&on->setup.subject->device)) {
        ranking_keep(&on->list, CAUSE_KEPT_STATE);
    } else if (passes_with(on, style)) {
        ranking_add(&on->list, CAUSE_KEPT_STATE, FITS,
                    "The same launch passes in a new process: a plan or a result is kept from an "
                    "earlier call, whose shape, format or values were others.");
    }
}

void surroundings_blame_placement(investigation *on) {
    static const struct {
        unsigned flag;
        cause_id cause;
        const char *words;
    } placements[] = {
        {PLACED_IN_PLACE, CAUSE_IN_PLACE,
         "It passes unless the results overwrite the inputs: an input is read after its place is "
         "written."},
        {PLACED_PADDED, CAUSE_READS_PAST_ROW,
         "It passes unless garbage follows the valid columns: the padding is read as data."},
        {PLACED_STRIDED, CAUSE_STRIDE,
         "It passes unless there are gaps between the rows: a row stride is ignored or misused."},
        {PLACED_UNALIGNED, CAUSE_UNALIGNED,
         "It passes unless the tensors start off a 16-byte boundary: an alignment is assumed."}};
    for (size_t i = 0; i < sizeof placements / sizeof *placements; i++) {
        launch_style style = on->style;
        style.placement &= ~placements[i].flag;
        if (style.placement != on->style.placement && passes_with(on, style)) {
            ranking_add(&on->list, placements[i].cause, FITS, "%s", placements[i].words);
            return;
        }
    }
}

static size_t misalignment(const investigation *on) {
    const layout plan =
        layout_plan(on->call, on->setup.claim, on->style.placement, !on->setup.subject->no_guards);
    const tensor_layout *rows = &plan.call.tensors[LEADING_INPUT];
    return (rows->at.offset + on->row * rows->pitch * rows->bytes) % VECTOR_BYTES;
}

/* Whether the row fails off a boundary, with no other values near it and no gaps. */
static bool fails_when_moved(investigation *on) {
    launch_style style = {.placement = PLACED_UNALIGNED, .poison = on->style.poison};
    if (on->setup.claim->alignment < VECTOR_BYTES) {
        return !observation_passes(experiment_run_alone(&on->setup, on->call, on->row, style));
    }
    /* Its bases are aligned, so only copies of the row before it can move it. */
    const batch inputs = batch_inputs(on->call);
    const batch one = batch_rows(&inputs, on->row, 1);
    batch copies;
    style.placement = 0;
    const bool fails = batch_repeat(&copies, &one, inputs.rows) &&
                       !observation_passes(experiment_run(&on->setup, &copies, on->row, style));
    batch_free(&copies);
    return fails;
}

/* Whether the row passes once every row has its values of one term. */
static bool blame_term(investigation *on, term_id term) {
    const batch inputs = batch_inputs(on->call);
    batch alike;
    const bool is_made = batch_repeat(&alike, &inputs, inputs.rows);
    batch own = batch_sizes(&inputs);
    own.tensors[own.kind.op->stage + term] = inputs.tensors[own.kind.op->stage + term];
    for (size_t row = 0; is_made && row < alike.rows; row++) {
        batch_copy(&alike, row, &own, on->row, AXIS_ROWS, 1);
    }
    const bool passes =
        is_made && observation_passes(experiment_run(&on->setup, &alike, on->row, on->style));
    batch_free(&alike);
    ranking_add(&on->list, CAUSE_OTHER_ROW_TERM, passes ? CONFIRMED : RULED_OUT,
                "Row %zu passes once every row has its %s: the kernel reads that of another row.",
                on->row, term_names[term]);
    return passes;
}

/* Whether the row's result changes once the others are copies of it, or plain. If not, it is the
 * number of rows that matters. */
static bool follows_others(investigation *on) {
    const batch inputs = batch_inputs(on->call), own = batch_rows(&inputs, on->row, 1);
    const batch before = batch_rows(on->call, on->row, 1);
    batch others;
    bool follows = !batch_repeat(&others, &own, inputs.rows);
    for (int turn = 0; !follows && turn < 2; turn++) {
        observation seen = experiment_run(&on->setup, &others, on->row, on->style);
        follows = !seen.has_outputs || !outputs_agree(&before, &seen.row);
        batch_free(&seen.row);
        FOR_INPUTS(tensor, &others) {
            const array values = batch_array(&others, tensor);
            array_fill(values, dtype_encode(values.format, batch_plain(&others, tensor)));
        }
        batch_copy(&others, on->row, &own, 0, AXIS_ROWS, 1);
    }
    batch_free(&others);
    return follows;
}

static bool fails_again(investigation *on) {
    enum { TRIES = 4 };
    bool fails = false;
    for (int i = 0; !fails && i < TRIES; i++) {
        fails = !passes_with(on, on->style);
    }
    return fails;
}

/* The row passes alone and aligned, and fails where it stood. */
static void blame_position(investigation *on) {
    launch_style reordered = on->style;
    reordered.order = reordered.order == 0;
    if (passes_with(on, reordered)) {
        if (fails_again(on)) {
            ranking_add(&on->list, CAUSE_RACE, FITS,
                        "The same launch passes when its waves run in another order: a barrier is "
                        "missing.");
        } else {
            ranking_add(&on->list, CAUSE_UNKNOWN, LAST_RESORT,
                        "The same launch passes when it is repeated: a race is rare, or something "
                        "is kept from the call before.");
            ranking_keep(&on->list, CAUSE_RACE);
            ranking_keep(&on->list, CAUSE_KEPT_STATE);
        }
        return;
    }
    const size_t offset = misalignment(on);
    for (term_id term = TERM_BIAS; term < TERM_COUNT; term++) {
        if (stage_takes(&on->call->kind, term) &&
            tensor_has_axis(on->call->kind.op, on->call->kind.op->stage + term, AXIS_ROWS) &&
            blame_term(on, term)) {
            return;
        }
    }
    const bool fails_unaligned = offset > 0 && fails_when_moved(on);
    if (!fails_unaligned) {
        surroundings_blame_placement(on);
    }
    if (offset > 0) {
        ranking_add(&on->list, CAUSE_UNALIGNED, fits_if(fails_unaligned),
                    "The row starts %zu bytes past a 16-byte boundary, and passes when it starts "
                    "on one: vector loads assume aligned rows.",
                    offset);
    }
    if (on->list.fits[CAUSE_KEPT_STATE] == NOT_RULED_OUT) {
        ranking_add(&on->list, CAUSE_KEPT_STATE, LAST_RESORT,
                    "Row %zu passes alone, and fails after calls of the same shape at the same "
                    "addresses: something may be kept between calls.",
                    on->row);
        ranking_keep(&on->list, CAUSE_ROW_LEAK);
    } else if (on->list.leader == CAUSE_UNKNOWN && on->call->rows > 1 && follows_others(on)) {
        ranking_add(&on->list, CAUSE_ROW_LEAK, FITS,
                    "The result of row %zu changes with the values of other rows: something of one "
                    "row is carried into another.",
                    on->row);
    }
}

/* ---- Memory that the kernel does not own, and the order of waves ---- */

/* Whether the row alone, launched in `style`, comes out other than `before`. */
static bool changes(investigation *on, const observation *before, launch_style style) {
    observation after = experiment_run_alone(&on->setup, on->call, on->row, style);
    const bool by_bits =
        before->has_outputs && after.has_outputs && !on->setup.claim->nondeterministic;
    const bool differs =
        by_bits ? !outputs_agree(&before->row, &after.row) : before->passes != after.passes;
    batch_free(&after.row);
    return differs;
}

/* In place, the runner takes an unwritten output for a wrong one. The poison is a number, since
 * arithmetic hands on the bits of a NaN. */
static bool keeps_poison(investigation *on) {
    const failure *wrong = on->wrong;
    if (!wrong->has_values || !(on->style.placement & PLACED_IN_PLACE)) {
        return false;
    }
    observation seen =
        experiment_run_alone(&on->setup, on->call, on->row, (launch_style){.poison = POISON_LOW});
    const bool keeps = seen.has_outputs &&
                       array_bits(batch_array(&seen.row, wrong->tensor), wrong->column) ==
                           poison_bits(signature_format(&seen.row.kind, wrong->tensor), POISON_LOW);
    batch_free(&seen.row);
    return keeps;
}

static void blame_poison(investigation *on, const observation *alone, launch_style style) {
    style.swapped = 1U << BUFFER_SCRATCH;
    if (changes(on, alone, style)) {
        ranking_add(&on->list, CAUSE_DIRTY_SCRATCH, FITS,
                    "The result changes with what the scratch held before the launch: it is "
                    "assumed to be zero, or read where it was not written.");
        return;
    }
    style.swapped = (1U << MOST_TENSORS) - (1U << on->call->kind.op->first_output);
    if (keeps_poison(on)) {
        ranking_add(&on->list, CAUSE_UNWRITTEN, FITS,
                    "An output keeps whatever it held before the launch.");
        return;
    }
    if (changes(on, alone, style)) {
        ranking_add(&on->list, CAUSE_OUTPUT_READ, FITS,
                    "The result changes with what the output held before the launch: it is read "
                    "before it is written, as in y = softmax + 0 * y.");
        return;
    }
    ranking_add(&on->list, CAUSE_READS_PAST_ROW, FITS,
                "The result changes with the bytes around the input: the kernel reads outside "
                "its row of %zu columns.",
                on->call->columns);
}

void surroundings_blame_row(investigation *on) {
    const launch_style plain = {.poison = on->style.poison, .order = on->style.order};
    const launch_style reordered = {.poison = plain.poison, .order = plain.order == 0};
    /* Either usual poison may turn a whole row into NaN, while this one mostly does no harm. */
    const launch_style opposite = {.poison = POISON_LOW, .order = reordered.order};
    if (on->wrong->has_values) {
        /* Most faults give the same result however the row is launched. */
        const observation first = {.has_outputs = true, .row = batch_rows(on->call, on->row, 1)};
        if (!changes(on, &first, opposite)) {
            return;
        }
    }
    observation alone = experiment_run_alone(&on->setup, on->call, on->row, plain);
    if (changes(on, &alone, reordered)) {
        ranking_add(&on->list, CAUSE_RACE, FITS,
                    "The result changes with the order in which waves run: a barrier is missing, "
                    "or sums are added atomically.");
    } else if (changes(on, &alone, opposite)) {
        blame_poison(on, &alone, plain);
    } else if (alone.passes && on->wrong->has_values) {
        blame_position(on);
    }
    batch_free(&alone.row);
}
