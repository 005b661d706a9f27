/* First finds out whether the failure follows from the row's values, or from its surroundings: the
 * size of the launch, the memory around it, the order of waves, its placement or other rows. */
#include "harness/diagnose/investigate.h"

#include "harness/diagnose/hypotheses.h"
#include "harness/diagnose/probe.h"

#include <inttypes.h>
#include <string.h>

enum { GRID_AXIS = 65535, VECTOR_BYTES = 16 };

typedef struct {
    laboratory lab;
    suspects list;
    const failure *wrong;
    const batch *call; /* that failed */
    size_t row;
    launch_style style;
} investigation;

static bool passes_with(investigation *on, launch_style style) {
    return observation_passes(experiment_run(&on->lab, on->call, on->row, style));
}

/* ---- The size of the launch ---- */

static void blame_size(investigation *on, const trial *asked) {
    const contract *claim = on->lab.subject->claim;
    const uint64_t wanted = trial_rows(asked->spec, asked->inputs->rows, claim);
    const uint64_t rows = wanted < claim->rows.last ? wanted : claim->rows.last;
    const double elements = (double)rows * (double)on->call->columns * (double)on->call->parts;
    const double bytes = elements * dtypes[claim->kind.format].bytes;
    if (rows <= GRID_AXIS && bytes < 0x1p31) {
        return;
    }
    /* Each of the distinct rows follows each of its neighbours in so many. */
    const size_t distinct = asked->inputs->rows;
    size_t few = distinct < 64 ? 2 * distinct + 1 : distinct;
    few = few < claim->rows.first ? claim->rows.first : few;
    const batch inputs = batch_inputs(on->call);
    batch fewer;
    if (batch_repeat(&fewer, &inputs, few) && few < rows) {
        launch_style style = on->style;
        style.poison = POISON_LARGE; /* never the right answer, so unwritten rows show */
        /* The failing row may pass where it first stands and fail where it stands next. */
        const size_t row = on->row % distinct;
        const size_t places[] = {row, row + distinct < few ? row + distinct : row};
        const bool passes =
            observation_passes(experiment_run(&on->lab, &fewer, places[0], style)) &&
            observation_passes(experiment_run(&on->lab, &fewer, places[1], style));
        if (passes && bytes >= 0x1p31 &&
            (rows <= GRID_AXIS || on->wrong->row > 0 || on->wrong->kind > FAILURE_REFUSED)) {
            suspects_add(&on->list, CAUSE_OFFSET_OVERFLOW, FITS,
                         "The same values pass in %zu rows, and fail in %" PRIu64
                         " rows, which hold "
                         "2^%.1f elements in 2^%.1f bytes: an offset is computed in 32 bits.",
                         few, rows, log2(elements), log2(bytes));
        }
        if (passes && rows > GRID_AXIS) {
            suspects_add(&on->list, CAUSE_ROW_LIMIT, FITS,
                         "The same values pass in %zu rows, and fail in %" PRIu64
                         ": a grid's y and "
                         "z axes end at 65,535, and a launch beyond that fails.",
                         few, rows);
        }
    }
    batch_free(&fewer);
}

/* ---- Placement ---- */

static void blame_placement(investigation *on) {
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
            suspects_add(&on->list, placements[i].cause, FITS, "%s", placements[i].words);
            return;
        }
    }
}

static size_t misalignment(const investigation *on) {
    const candidate *subject = on->lab.subject;
    const layout plan =
        layout_plan(on->call, subject->claim, on->style.placement, !subject->no_guards);
    const tensor_layout *rows = &plan.tensors[batch_has(on->call, SLOT_X) ? SLOT_X : SLOT_MAX_IN];
    return (rows->at.offset + on->row * rows->pitch * rows->bytes) % VECTOR_BYTES;
}

/* The row passes alone and aligned, and fails where it stood. */
static void blame_position(investigation *on) {
    launch_style reordered = on->style;
    reordered.order = reordered.order == 0;
    if (passes_with(on, reordered)) {
        suspects_add(&on->list, CAUSE_RACE, FITS,
                     "The same launch passes when its waves run in another order: a barrier is "
                     "missing, or something is kept between calls.");
        return;
    }
    const size_t offset = misalignment(on);
    const launch_style moved = {.placement = PLACED_UNALIGNED, .poison = on->style.poison};
    const bool may_move = on->lab.subject->claim->alignment < VECTOR_BYTES;
    const bool fails_unaligned =
        offset > 0 && may_move &&
        !observation_passes(experiment_run_alone(&on->lab, on->call, on->row, moved));
    if (!fails_unaligned) {
        blame_placement(on);
    }
    if (offset > 0) {
        suspects_add(&on->list, CAUSE_UNALIGNED, fits_if(fails_unaligned),
                     "The row starts %zu bytes past a 16-byte boundary, and passes when it starts "
                     "on one: vector loads assume aligned rows.",
                     offset);
    }
    if (on->list.leader == CAUSE_UNKNOWN && on->call->rows > 1) {
        suspects_add(&on->list, CAUSE_ROW_LEAK, offset > 0 ? LAST_RESORT : FITS,
                     "Row %zu passes alone, and fails among the others: something of one row is "
                     "carried into another.",
                     on->row);
    }
}

/* ---- Memory that the kernel does not own, and the order of waves ---- */

/* Whether the row alone, launched in `style`, comes out other than `before`. */
static bool changes(investigation *on, const observation *before, launch_style style) {
    observation after = experiment_run_alone(&on->lab, on->call, on->row, style);
    const bool by_bits =
        before->has_outputs && after.has_outputs && !on->lab.subject->claim->nondeterministic;
    const bool differs =
        by_bits ? !outputs_agree(&before->row, &after.row) : before->passes != after.passes;
    batch_free(&after.row);
    return differs;
}

/* In place, the runner takes an unwritten output for a wrong one. */
static bool keeps_poison(const investigation *on, const observation *alone, int poison) {
    const failure *wrong = on->wrong;
    if (!wrong->has_values || !alone->has_outputs || !(on->style.placement & PLACED_IN_PLACE)) {
        return false;
    }
    const unsigned bytes = signature_bytes(&on->call->kind, wrong->slot);
    const uint32_t pattern = (uint32_t)poison * (bytes == 2 ? 0x0101U : 0x01010101U);
    return alone->row.bits[wrong->slot][wrong->column] == pattern;
}

static void blame_poison(investigation *on, const observation *alone, launch_style style) {
    style.swapped = 1U << BUFFER_SCRATCH;
    if (changes(on, alone, style)) {
        suspects_add(&on->list, CAUSE_DIRTY_SCRATCH, FITS,
                     "The result changes with what the scratch held before the launch: it is "
                     "assumed to be zero, or read where it was not written.");
        return;
    }
    style.swapped = (1U << SLOT_COUNT) - (1U << SLOT_FIRST_OUTPUT);
    if (keeps_poison(on, alone, style.poison)) {
        suspects_add(&on->list, CAUSE_UNWRITTEN, FITS,
                     "An output keeps whatever it held before the launch.");
        return;
    }
    if (changes(on, alone, style)) {
        suspects_add(&on->list, CAUSE_OUTPUT_READ, FITS,
                     "The result changes with what the output held before the launch: it is read "
                     "before it is written, as in y = softmax + 0 * y.");
        return;
    }
    suspects_add(&on->list, CAUSE_READS_PAST_ROW, FITS,
                 "The result changes with the bytes around the input: the kernel reads outside "
                 "its row of %zu columns.",
                 on->call->columns);
}

static void blame_surroundings(investigation *on) {
    const launch_style plain = {.poison = on->style.poison, .order = on->style.order};
    const launch_style reordered = {.poison = plain.poison, .order = plain.order == 0};
    const launch_style opposite = {.poison = plain.poison == POISON_NAN ? POISON_LARGE : POISON_NAN,
                                   .order = reordered.order};
    if (on->wrong->has_values) {
        /* Most faults give the same result however the row is launched. But unlike reasons can
         * both give NaN or 0, so those are tried with each poison. */
        const failure *wrong = on->wrong;
        const double got = dtype_decode(signature_format(&on->call->kind, wrong->slot), wrong->got);
        const bool is_telling = isfinite(got) && got != 0 && wrong->kind != FAILURE_INDEX;
        const observation first = {.has_outputs = true, .row = batch_rows(on->call, on->row, 1)};
        if (!changes(on, &first, opposite) && (is_telling || !changes(on, &first, plain))) {
            return;
        }
    }
    observation alone = experiment_run_alone(&on->lab, on->call, on->row, plain);
    if (changes(on, &alone, reordered)) {
        suspects_add(&on->list, CAUSE_RACE, FITS,
                     "The result changes with the order in which waves run: a barrier is missing, "
                     "or sums are added atomically.");
    } else if (changes(on, &alone, opposite)) {
        blame_poison(on, &alone, plain);
    } else if (alone.passes && on->wrong->has_values) {
        blame_position(on);
    }
    batch_free(&alone.row);
}

/* ---- Failures that the runner found ---- */

static bool mentions(const investigation *on, const char *words) {
    return strcasestr(on->wrong->text, words) != NULL;
}

/* False if the failure's kind and the device's words leave the cause open. */
static bool name_outright(investigation *on) {
    const failure_id kind = on->wrong->kind;
    if (kind == FAILURE_TIMEOUT) {
        suspects_add(&on->list, CAUSE_HANG, FITS,
                     "The launch does not end: a loop without an end, or a barrier that only some "
                     "threads reach.");
    } else if (kind == FAILURE_INPUT_CHANGED) {
        suspects_add(&on->list, CAUSE_INPUT_MODIFIED, FITS, "The kernel writes to its input.");
    } else if (kind > FAILURE_UNREPEATABLE && mentions(on, "misaligned")) {
        suspects_add(&on->list, CAUSE_UNALIGNED, FITS,
                     "A vector load or store meets a row that does not start on its boundary.");
    } else if (kind > FAILURE_UNREPEATABLE && mentions(on, "only some threads reach")) {
        suspects_add(&on->list, CAUSE_DIVERGENT_BARRIER, FITS,
                     "A barrier or shuffle stands where only some threads come.");
    }
    return on->list.leader != CAUSE_UNKNOWN;
}

static void name_by_kind(investigation *on) {
    static const struct {
        cause_id cause;
        const char *words;
    } kinds[FAILURE_COUNT] = {
        [FAILURE_UNWRITTEN] = {CAUSE_UNWRITTEN, "An output keeps whatever it held before the "
                                                "launch, under two different poisons."},
        [FAILURE_OUT_OF_BOUNDS] = {CAUSE_WRITES_PAST_ROW,
                                   "The kernel writes outside its rows, as when a whole vector or "
                                   "tile is stored at a row's end."},
        [FAILURE_UNREPEATABLE] = {CAUSE_RACE, "Two launches of the same input differ. If that is "
                                              "meant, declare --nondeterministic."},
        [FAILURE_REFUSED] = {CAUSE_REFUSED, "The kernel refuses a shape that it claims. Serve it, "
                                            "or narrow --columns, --rows or --alignment."},
        [FAILURE_DEVICE_ERROR] = {CAUSE_CRASH, "The device stopped the kernel. A memory checker, "
                                               "with --no-guards, can tell where."},
        [FAILURE_CRASH] = {CAUSE_CRASH, "The kernel ended its process."}};
    const failure_id kind = on->wrong->kind;
    if (kinds[kind].words != NULL) {
        suspects_add(&on->list, kinds[kind].cause, LAST_RESORT, "%s", kinds[kind].words);
    }
}

/* ---- The row's values ---- */

static bool blame_values(investigation *on) {
    const batch row = batch_rows(on->call, on->row, 1);
    if (on->list.leader == CAUSE_UNKNOWN && probe_zeros_give_nan(&on->lab, &row, on->wrong)) {
        suspects_add(&on->list, CAUSE_UNKNOWN, LAST_RESORT,
                     "A row of %zu zeros gives NaN as well, so the values are not the cause. The "
                     "evidence fits no known one.",
                     row.columns);
        return true;
    }
    const bool tried = hypotheses_try(&on->list, on->lab.subject->claim, &row, on->wrong);
    probe_edges(&on->list, &on->lab, &row);
    return tried;
}

static void experiment(investigation *on, const trial *asked) {
    const failure_id kind = on->wrong->kind;
    if (asked->spec->chain_steps == 0) {
        blame_size(on, asked);
    }
    if (on->list.leader != CAUSE_UNKNOWN || kind == FAILURE_UNWRITTEN) {
        return;
    }
    if (on->wrong->has_values || kind == FAILURE_UNREPEATABLE) {
        blame_surroundings(on);
    } else {
        blame_placement(on);
    }
}

bool investigate(diagnosis *found, const candidate *subject, const trial *asked,
                 const trial_result *tried, reason *why) {
    investigation on = {.lab = {subject, false},
                        .wrong = &tried->found.first_failure,
                        .call = &tried->evidence,
                        .row = tried->evidence_row,
                        .style = tried->style};
    bool has_values = on.wrong->has_values;
    if (has_values && asked->spec->chain_steps > 0) {
        const batch last = batch_rows(on.call, on.row, 1);
        has_values = !clues_judge_passes(subject->claim, &last, NULL);
    }
    if (has_values != on.wrong->has_values) {
        suspects_add(&on.list, CAUSE_UNKNOWN, LAST_RESORT,
                     "Each call of the chain is within its bound, and their errors add up. The "
                     "evidence fits no known cause.");
    } else if (!name_outright(&on) && on.call->rows > 0) {
        experiment(&on, asked);
        on.list = on.lab.is_spoiled ? (suspects){0} : on.list;
    }
    name_by_kind(&on);
    if (has_values && !blame_values(&on)) {
        return reason_no_memory(why);
    }
    suspects_conclude(found, &on.list);
    return true;
}
