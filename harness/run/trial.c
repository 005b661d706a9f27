#include "harness/run/trial.h"

#include "harness/base/text.h"
#include "harness/judge/confirm.h"

#include <inttypes.h>
#include <math.h>

/* Up to here, a case with launch_rows is written out on the host like any other. */
static const double MOST_HOST_ELEMENTS = 0x1p23;
/* Up to here, a device that can is asked for four orders of waves rather than two. */
enum { SMALL_CASE_ELEMENTS = 1 << 14, SMALL_CASE_ROWS = 32 };

bool trial_repeats_on_device(const problem *posed) {
    return problem_rows(posed) > posed->data.rows && problem_elements(posed) > MOST_HOST_ELEMENTS;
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

bool trial_keep_evidence(const trial *run, const batch *data, uint64_t first_row,
                         launch_style style) {
    trial_result *result = run->result;
    if (result->found.failed_rows == 0 || result->evidence.tensors[LEADING_INPUT] != NULL) {
        return true;
    }
    const uint64_t row = result->found.first_failure.row;
    result->evidence_row = row >= first_row && row - first_row < data->rows ? row - first_row : 0;
    result->style = style;
    return batch_repeat(&result->evidence, data, data->rows) || reason_no_memory(run->why);
}

/* Cuts the batch into launches of as many rows as the kernel takes. The last may overlap. */
static void launch_in_parts(attempt *runs, size_t attempts, const trial *run) {
    const size_range taken = run->posed->claim.rows;
    const size_t rows = runs[0].data.rows;
    size_t going = attempts; /* the first so many have gone well so far */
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
        launch_attempts(parts, going, run->subject, &run->posed->claim, run->why);
        for (size_t i = 0; i < going; i++) {
            parts[i].data = runs[i].data;
            parts[i].wrong.row += first;
            runs[i] = parts[i];
            going = runs[i].status == LAUNCH_DONE ? going : i;
        }
        first += count;
    } while (going > 0 && first < rows);
}

/* Finds where two runs differ: an element that kept each run's poison, or else the first. */
static bool find_difference(failure *wrong, const batch *first, const batch *again,
                            const int poisons[2]) {
    bool differs = false;
    FOR_OUTPUTS(tensor, first) {
        const size_t width = batch_width(first, tensor);
        const array left = batch_array(first, tensor), right = batch_array(again, tensor);
        if (array_equals(left, right)) {
            continue;
        }
        for (size_t i = 0; i < left.count; i++) {
            const uint64_t one = array_bits(left, i), other = array_bits(right, i);
            const bool same = dtype_same(left.format, one, other);
            const bool unwritten = one == poison_bits(left.format, poisons[0]) &&
                                   other == poison_bits(left.format, poisons[1]);
            if (same || (differs && !unwritten) || judge_ignores(first, tensor, i / width)) {
                continue;
            }
            differs = true;
            *wrong = (failure){.kind = unwritten ? FAILURE_UNWRITTEN : FAILURE_UNREPEATABLE,
                               .tensor = tensor,
                               .row = i / width,
                               .column = i % width};
            text_append(wrong->text, sizeof wrong->text, "%s at row %zu, column %zu ",
                        first->kind.op->tensors[tensor].name, i / width, i % width);
            if (unwritten) {
                text_append(wrong->text, sizeof wrong->text, "was not written");
                return true;
            }
            text_append(wrong->text, sizeof wrong->text,
                        "is 0x%" PRIx64 " in one run and 0x%" PRIx64
                        " in another, though both are within bounds",
                        one, other);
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

/* The launches of one call. */
typedef struct {
    const trial *run;
    const batch *first; /* with the outputs of the first launch */
    uint64_t first_row;
    int first_poison;
} repetition;

/* Records how a launch ended, and keeps it as the evidence if it is the first to fail. */
static trial_status conclude(const repetition *call, attempt *ended) {
    trial_result *result = call->run->result;
    ended->wrong.row += call->first_row;
    const trial_status outcome = trial_record(result, ended->status, &ended->wrong);
    /* A failure stands even if the user stops the run that would have told more about it. */
    if (outcome == TRIAL_SKIPPED && result->found.failed_rows > 0) {
        return TRIAL_JUDGED;
    }
    const bool has_outputs = ended->status == LAUNCH_DONE || ended->status == LAUNCH_STRAYED;
    const batch shown = has_outputs ? ended->data : batch_inputs(&ended->data);
    return trial_keep_evidence(call->run, &shown, call->first_row, ended->style) ? outcome
                                                                                 : TRIAL_ERROR;
}

static trial_status judge_first(const repetition *call, attempt *first) {
    const trial *run = call->run;
    const bool judged =
        first->status != LAUNCH_DONE ||
        judge_repeats(&run->result->found, &run->posed->claim, &first->data, run->truth, run->why);
    return judged ? conclude(call, first) : TRIAL_ERROR;
}

static trial_status judge_again(const repetition *call, attempt *again) {
    const trial *run = call->run;
    judgement *found = &run->result->found;
    if (again->status == LAUNCH_DONE &&
        find_difference(&again->wrong, call->first, &again->data,
                        (const int[]){call->first_poison, again->style.poison})) {
        judgement second = {.rows = call->first_row};
        if (!judge_repeats(&second, &run->posed->claim, &again->data, run->truth, run->why)) {
            return TRIAL_ERROR;
        }
        add_repeat(found, &second);
        const bool only_differs = found->failed_rows == 0 && !run->posed->claim.nondeterministic;
        if (again->wrong.kind == FAILURE_UNWRITTEN || only_differs) {
            again->status = LAUNCH_STRAYED;
        }
    }
    return conclude(call, again);
}

/* Two launches, one under each poison, in the orders of waves `order` and the next. The second is
 * looked at after the call's first wrong values too, since it tells an unwritten output from a
 * wrong one. */
static trial_status run_twice(const repetition *call, const batch outputs[2], uint32_t order) {
    const unsigned placement = call->run->posed->placement;
    attempt runs[MOST_ATTEMPTS] = {
        {.data = outputs[0], .style = {placement, POISON_NAN, order, 0}},
        {.data = outputs[1], .style = {placement, POISON_LARGE, order + 1, 0}}};
    launch_in_parts(runs, MOST_ATTEMPTS, call->run);
    const trial_status status = (order == 0 ? judge_first : judge_again)(call, &runs[0]);
    const bool goes_on = status == TRIAL_JUDGED && runs[0].status == LAUNCH_DONE &&
                         (order == 0 || call->run->result->found.failed_rows == 0);
    return goes_on ? judge_again(call, &runs[1]) : status;
}

/* One launch, under the poison that is never a right answer. A second only explains a failure. */
static trial_status run_once(const repetition *call, batch spare) {
    const unsigned placement = call->run->posed->placement;
    attempt first = {.data = *call->first, .style = {placement, POISON_LARGE, 0, 0}};
    attempt again = {.data = spare, .style = {placement, POISON_NAN, 1, 0}};
    launch_in_parts(&first, 1, call->run);
    const trial_status status = judge_first(call, &first);
    if (status != TRIAL_JUDGED || first.status != LAUNCH_DONE ||
        call->run->result->found.failed_rows == 0) {
        return status;
    }
    launch_in_parts(&again, 1, call->run);
    return judge_again(call, &again);
}

trial_status trial_call(const trial *run, batch *data) {
    const bool more_orders = !run->posed->is_launched_once && data->rows <= SMALL_CASE_ROWS &&
                             data->rows * batch_input_width(data) <= SMALL_CASE_ELEMENTS &&
                             target_describe(run->subject->device.owner)->can_schedule;
    batch spare[] = {batch_inputs(data), batch_inputs(data)};
    trial_status status = TRIAL_ERROR;
    if ((batch_allocate_outputs(data) && batch_allocate_outputs(&spare[0]) &&
         (!more_orders || batch_allocate_outputs(&spare[1]))) ||
        reason_no_memory(run->why)) {
        const bool is_once = run->posed->is_launched_once;
        const repetition call = {run, data, run->result->found.rows,
                                 is_once ? POISON_LARGE : POISON_NAN};
        status = is_once ? run_once(&call, spare[0])
                         : run_twice(&call, (const batch[]){*data, spare[0]}, 0);
        if (status == TRIAL_JUDGED && run->result->found.failed_rows == 0 && more_orders) {
            status = run_twice(&call, spare, 2);
        }
    }
    batch_free_outputs(&spare[0]);
    batch_free_outputs(&spare[1]);
    return status;
}

static trial_status launch_and_judge(trial_result *result, const device_kernel *subject,
                                     const problem *posed, oracle *truth, reason *why) {
    const trial run = {result, subject, posed, truth, why};
    batch data = batch_inputs(&posed->data), repeated = {0};
    if (trial_repeats_on_device(posed)) {
        return trial_repeated(&run, &data);
    }
    trial_status status = TRIAL_ERROR;
    const bool repeats = problem_rows(posed) != data.rows;
    if (!repeats || batch_repeat(&repeated, &data, problem_rows(posed)) || reason_no_memory(why)) {
        data = repeats ? repeated : data;
        const bool is_reused = posed->placement & PLACED_REUSED;
        status = posed->chain_steps > 0 ? trial_chain(&run, &data)
                                        : (is_reused ? trial_reused : trial_call)(&run, &data);
    }
    batch_free_outputs(&data);
    batch_free(&repeated);
    return status;
}

trial_status trial_run(trial_result *result, const device_kernel *subject, const problem *posed,
                       oracle *truth, reason *why) {
    *result = (trial_result){0};
    oracle *own = truth == NULL ? oracle_create(&posed->data) : NULL;
    truth = truth == NULL ? own : truth;
    trial_status status = TRIAL_ERROR;
    if ((truth != NULL || reason_no_memory(why)) && problem_validate(posed, why)) {
        status = launch_and_judge(result, subject, posed, truth, why);
    }
    if (status == TRIAL_JUDGED &&
        !confirm_case(&result->found, &posed->data, truth, posed->seed, why)) {
        status = TRIAL_ERROR;
    }
    oracle_destroy(own);
    return status;
}
