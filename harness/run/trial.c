#include "harness/run/trial.h"

#include "harness/base/text.h"

#include <math.h>
#include <string.h>

/* Up to here, a case with launch_rows is written out on the host like any other. */
static const uint64_t MOST_HOST_ELEMENTS = (uint64_t)1 << 23;
/* Up to here, a device that can is asked for four orders of waves rather than two. */
enum { SMALL_CASE_ELEMENTS = 1 << 14, SMALL_CASE_ROWS = 32 };

uint64_t trial_rows(const case_spec *spec, size_t rows, const contract *claim) {
    const uint64_t wanted = spec->launch_rows > 0 ? spec->launch_rows : rows;
    return wanted > 0 && wanted < claim->rows.first ? claim->rows.first : wanted;
}

bool trial_is_tiled(const case_spec *spec, const contract *claim) {
    const uint64_t rows = trial_rows(spec, spec->rows, claim);
    const double elements = (double)rows * (double)spec->columns * (double)spec->parts;
    return rows > spec->rows && elements > (double)MOST_HOST_ELEMENTS;
}

void trial_result_free(trial_result *result) {
    batch_free(&result->evidence);
}

trial_status trial_record(trial_result *result, launch_status status, const failure *wrong) {
    if (status == LAUNCH_FAILED || status == LAUNCH_STRAYED) {
        judgement *found = &result->found;
        found->first_failure = *wrong;
        found->failed_rows += found->failed_rows == 0;
        found->strictest = ACCURACY_COUNT;
    }
    if (status == LAUNCH_SKIPPED || status == LAUNCH_ERROR) {
        return status == LAUNCH_SKIPPED ? TRIAL_SKIPPED : TRIAL_ERROR;
    }
    return TRIAL_JUDGED;
}

bool trial_keep_evidence(trial_result *result, const batch *data, uint64_t first_row,
                         launch_style style, reason *why) {
    const bool is_kept =
        result->evidence.bits[SLOT_X] != NULL || result->evidence.bits[SLOT_MAX_IN] != NULL;
    if (result->found.failed_rows == 0 || is_kept) {
        return true;
    }
    const uint64_t row = result->found.first_failure.row;
    result->evidence_row = row >= first_row && row - first_row < data->rows ? row - first_row : 0;
    result->style = style;
    return batch_repeat(&result->evidence, data, data->rows) || reason_no_memory(why);
}

/* Cuts the batch into launches of as many rows as the kernel takes. The last may overlap. */
static void launch_in_parts(attempt runs[MOST_ATTEMPTS], const device_kernel *subject,
                            reason *why) {
    const size_range taken = subject->claim->rows;
    const size_t rows = runs[0].data.rows;
    size_t going = MOST_ATTEMPTS; /* the first so many have gone well so far */
    size_t first = 0;
    do {
        size_t count = rows - first < taken.last ? rows - first : taken.last;
        if (count < taken.first && rows >= taken.first) {
            count = taken.first;
            first = rows - count;
        }
        attempt parts[MOST_ATTEMPTS];
        for (size_t i = 0; i < going; i++) {
            parts[i] =
                (attempt){.data = batch_rows(&runs[i].data, first, count), .style = runs[i].style};
        }
        launch_attempts(parts, going, subject, why);
        for (size_t i = 0; i < going; i++) {
            parts[i].data = runs[i].data;
            parts[i].wrong.row += first;
            runs[i] = parts[i];
            going = runs[i].status == LAUNCH_DONE ? going : i;
        }
        first += count;
    } while (going > 0 && first < rows);
}

static uint32_t poison_bits(const batch *data, slot_id slot, int poison) {
    unsigned char bytes[sizeof(uint64_t)];
    uint32_t bits;
    memset(bytes, poison, sizeof bytes);
    dtype_unpack(&bits, bytes, 1, signature_bytes(&data->kind, slot));
    return bits;
}

/* Finds where two runs differ: an element that kept each run's poison, or else the first. */
static bool find_difference(failure *wrong, const batch *first, const batch *again, int poison) {
    bool differs = false;
    for (slot_id slot = SLOT_FIRST_OUTPUT; slot < SLOT_COUNT; slot++) {
        const size_t width = batch_width(first, slot);
        const size_t count = first->rows * width;
        const uint32_t *left = first->bits[slot];
        const uint32_t *right = again->bits[slot];
        if (count == 0 || memcmp(left, right, count * sizeof *left) == 0) {
            continue;
        }
        const uint32_t left_poison = poison_bits(first, slot, POISON_NAN);
        const uint32_t right_poison = poison_bits(first, slot, poison);
        const bool is_index = slot == SLOT_Y && operations[first->kind.op].y_is_index;
        const format_id format = signature_format(&first->kind, slot);
        for (size_t i = 0; i < count; i++) {
            /* Payloads are not judged, so two NaNs are the same result. */
            const bool same = left[i] == right[i] || (!is_index && dtype_is_nan(format, left[i]) &&
                                                      dtype_is_nan(format, right[i]));
            const bool unwritten = left[i] == left_poison && right[i] == right_poison;
            if (same || (differs && !unwritten) || judge_passes_over(first, slot, i / width)) {
                continue;
            }
            differs = true;
            *wrong = (failure){.kind = unwritten ? FAILURE_UNWRITTEN : FAILURE_UNREPEATABLE,
                               .slot = slot,
                               .row = i / width,
                               .column = i % width};
            text_append(wrong->text, sizeof wrong->text, "%s at row %zu, column %zu ",
                        slot_names[slot], i / width, i % width);
            if (unwritten) {
                text_append(wrong->text, sizeof wrong->text, "was not written");
                return true;
            }
            text_append(wrong->text, sizeof wrong->text,
                        "is 0x%x in one run and 0x%x in another, though both are within bounds",
                        left[i], right[i]);
        }
    }
    return differs;
}

/* Takes in the judgement of a repeated run, whose rows are not counted again. */
static void add_repeat(judgement *found, const judgement *again) {
    if (found->failed_rows == 0 && again->failed_rows > 0) {
        found->failed_rows = again->failed_rows;
        found->first_failure = again->first_failure;
    }
    found->strictest = again->strictest > found->strictest ? again->strictest : found->strictest;
    found->figures.max_ulp = fmax(found->figures.max_ulp, again->figures.max_ulp);
    found->figures.bound_used = fmax(found->figures.bound_used, again->figures.bound_used);
}

typedef struct {
    trial_result *result;
    const device_kernel *subject;
    const batch *first; /* with the outputs of the first run */
    uint64_t first_row;
    oracle *truth;
    reason *why;
} repetition;

/* Records how a launch ended, and keeps it as the evidence if it is the first to fail. */
static trial_status conclude(const repetition *run, attempt *ended) {
    ended->wrong.row += run->first_row;
    const trial_status outcome = trial_record(run->result, ended->status, &ended->wrong);
    /* A failure stands even if the user stops the run that would have told more about it. */
    if (outcome == TRIAL_SKIPPED && run->result->found.failed_rows > 0) {
        return TRIAL_JUDGED;
    }
    const bool has_outputs = ended->status == LAUNCH_DONE || ended->status == LAUNCH_STRAYED;
    const batch shown = has_outputs ? ended->data : batch_inputs(&ended->data);
    return trial_keep_evidence(run->result, &shown, run->first_row, ended->style, run->why)
               ? outcome
               : TRIAL_ERROR;
}

static trial_status judge_first(const repetition *run, attempt *first) {
    const bool judged =
        first->status != LAUNCH_DONE ||
        judge_repeats(&run->result->found, run->subject->claim, &first->data, run->truth, run->why);
    return judged ? conclude(run, first) : TRIAL_ERROR;
}

static trial_status judge_again(const repetition *run, attempt *again) {
    judgement *found = &run->result->found;
    const contract *claim = run->subject->claim;
    if (again->status == LAUNCH_DONE &&
        find_difference(&again->wrong, run->first, &again->data, again->style.poison)) {
        judgement second = {.rows = run->first_row};
        if (!judge_repeats(&second, claim, &again->data, run->truth, run->why)) {
            return TRIAL_ERROR;
        }
        add_repeat(found, &second);
        const bool only_differs = found->failed_rows == 0 && !claim->nondeterministic;
        if (again->wrong.kind == FAILURE_UNWRITTEN || only_differs) {
            again->status = LAUNCH_STRAYED;
        }
    }
    return conclude(run, again);
}

static bool gets_more_orders(const batch *data, const device_kernel *subject) {
    return data->rows <= SMALL_CASE_ROWS &&
           data->rows * data->columns * data->parts <= SMALL_CASE_ELEMENTS &&
           target_describe(subject->device.owner)->can_schedule;
}

/* Two runs, one under each poison, in the orders of waves `order` and the next. The second is
 * looked at after wrong values too, since it tells an unwritten output from a wrong one. */
static trial_status run_twice(const repetition *run, unsigned placement, uint32_t order) {
    attempt runs[MOST_ATTEMPTS] = {
        {.data = *run->first, .style = {placement, POISON_NAN, order, 0}},
        {.data = batch_inputs(run->first), .style = {placement, POISON_LARGE, order + 1, 0}}};
    const bool is_repeat = order > 0;
    if (is_repeat) {
        runs[0].data = runs[1].data;
    }
    trial_status status = TRIAL_ERROR;
    if ((!is_repeat || batch_allocate_outputs(&runs[0].data)) &&
        batch_allocate_outputs(&runs[1].data)) {
        launch_in_parts(runs, run->subject, run->why);
        status = is_repeat ? judge_again(run, &runs[0]) : judge_first(run, &runs[0]);
    } else {
        reason_write(run->why, "out of memory");
    }
    const bool is_settled = is_repeat && run->result->found.failed_rows > 0;
    if (status == TRIAL_JUDGED && runs[0].status == LAUNCH_DONE && !is_settled) {
        status = judge_again(run, &runs[1]);
    }
    if (is_repeat) {
        batch_free_outputs(&runs[0].data);
    }
    batch_free_outputs(&runs[1].data);
    return status;
}

trial_status trial_call(trial_result *result, batch *data, const device_kernel *subject,
                        unsigned placement, oracle *truth, reason *why) {
    if (!batch_allocate_outputs(data)) {
        reason_write(why, "out of memory");
        return TRIAL_ERROR;
    }
    const repetition run = {result, subject, data, result->found.rows, truth, why};
    const trial_status status = run_twice(&run, placement, 0);
    const bool goes_on =
        status == TRIAL_JUDGED && result->found.failed_rows == 0 && gets_more_orders(data, subject);
    return goes_on ? run_twice(&run, placement, 2) : status;
}

trial_status trial_run(trial_result *result, const device_kernel *subject, const trial *asked,
                       reason *why) {
    *result = (trial_result){0};
    batch inputs = batch_inputs(asked->inputs);
    inputs.kind = subject->claim->kind;
    case_spec spec = *asked->spec;
    spec.rows = inputs.rows;
    spec.columns = inputs.columns;
    spec.parts = inputs.parts;
    trial own = {&spec, &inputs, asked->seed, asked->truth};
    if (trial_is_tiled(&spec, subject->claim)) {
        return trial_tiled(result, subject, &own, why);
    }
    const uint64_t rows = trial_rows(&spec, inputs.rows, subject->claim);
    batch repeated = {0};
    trial_status status = TRIAL_ERROR;
    if (rows != inputs.rows) {
        own.inputs = &repeated;
    }
    if (own.inputs == &repeated && !batch_repeat(&repeated, &inputs, rows)) {
        reason_write(why, "out of memory");
    } else if (spec.chain_steps > 0) {
        status = trial_chain(result, subject, &own, why);
    } else {
        batch data = *own.inputs;
        status = trial_call(result, &data, subject, spec.placement, own.truth, why);
        batch_free_outputs(&data);
    }
    batch_free(&repeated);
    return status;
}
