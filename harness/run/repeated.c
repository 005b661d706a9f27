/* Trials that are too large for the host. A few rows are repeated over the device's buffers, and
 * the results come back a period at a time. A period that equals one already judged is not judged
 * again, so the figures are those of the distinct ones. */
#include "harness/run/trial.h"
#include "vectors/digest.h"

#include <nettle/umac.h>
#include <string.h>

/* Results may depend on a row's alignment, which repeats within this many periods. */
enum { REMEMBERED_PERIODS = 256 };

typedef struct {
    const trial *of;
    layout plan; /* of one period */
    launch_style style;
    uint64_t rows;
    unsigned char *before, *after;
    uint8_t judged[REMEMBERED_PERIODS][UMAC128_DIGEST_SIZE];
    size_t judged_count;
    failure wrong;
} repetition;

typedef enum { LEADING_GUARD, PERIOD, TRAILING_GUARD } piece;

static uint64_t row_bytes(const layout *plan, uint32_t buffer) {
    const tensor_layout *laid = &plan->call.tensors[buffer];
    return laid->is_shared ? 0 : laid->pitch * laid->bytes;
}

static uint64_t device_bytes(const repetition *run, uint32_t buffer) {
    const layout *plan = &run->plan;
    return plan->buffers[buffer].bytes + (run->rows - plan->call.rows) * row_bytes(plan, buffer);
}

static size_t rows_from(const repetition *run, uint64_t first_row) {
    return run->rows - first_row < run->plan.call.rows ? run->rows - first_row
                                                       : run->plan.call.rows;
}

/* Copies one piece of every buffer. Scratch has no rows, and is all trailing guard. */
static launch_status copy(repetition *run, step_kind direction, piece which, uint64_t first_row) {
    const layout *plan = &run->plan;
    step steps[BUFFER_COUNT];
    size_t count = 0;
    for (uint32_t buffer = 0; buffer < BUFFER_COUNT; buffer++) {
        if (!plan->buffers[buffer].used) {
            continue;
        }
        const uint64_t lead = buffer == BUFFER_SCRATCH ? 0 : plan->call.tensors[buffer].at.offset;
        const uint64_t each = row_bytes(plan, buffer);
        const uint64_t tail = lead + plan->call.rows * each;
        const struct {
            uint64_t host, device, bytes;
        } pieces[] = {
            [LEADING_GUARD] = {0, 0, lead},
            [PERIOD] = {lead, lead + first_row * each, rows_from(run, first_row) * each},
            [TRAILING_GUARD] = {tail, lead + run->rows * each, plan->buffers[buffer].bytes - tail}};
        const place at = {true, buffer, pieces[which].device};
        const uint64_t image = direction == STEP_DOWNLOAD ? plan->image_bytes : 0;
        steps[count++] =
            (step){.kind = direction,
                   .to = at,
                   .from = at,
                   .window_offset = image + plan->buffers[buffer].start + pieces[which].host,
                   .bytes = pieces[which].bytes};
    }
    steps_reply reply;
    return launch_steps(&reply, &run->wrong, run->of->subject, steps, count, run->of->why);
}

static launch_status copy_guards(repetition *run, step_kind direction) {
    const launch_status status = copy(run, direction, LEADING_GUARD, 0);
    return status == LAUNCH_DONE ? copy(run, direction, TRAILING_GUARD, 0) : status;
}

/* Gives each buffer its size, or with `release` nothing. */
static launch_status reserve(repetition *run, bool release) {
    step steps[BUFFER_COUNT];
    uint64_t total = 0;
    for (uint32_t buffer = 0; buffer < BUFFER_COUNT; buffer++) {
        const bool wanted = run->plan.buffers[buffer].used && !release;
        steps[buffer] = (step){.kind = STEP_RESERVE_EXACTLY,
                               .to = {.buffer = buffer},
                               .bytes = wanted ? device_bytes(run, buffer) : 0};
        total += steps[buffer].bytes;
    }
    const uint64_t available = target_describe(run->of->subject->device.owner)->device.memory_bytes;
    if (available > 0 && total > available) {
        reason_write(run->of->why, "it needs %.1f GiB, and the device offers %.1f GiB",
                     (double)total / (1 << 30), (double)available / (1 << 30));
        return LAUNCH_SKIPPED;
    }
    steps_reply reply;
    failure ignored;
    reason unasked;
    return launch_steps(&reply, release ? &ignored : &run->wrong, run->of->subject, steps,
                        BUFFER_COUNT, release ? &unasked : run->of->why);
}

static launch_status fill_and_launch(repetition *run, const batch *period) {
    launch_status status =
        launch_plan_scratch(&run->plan, run->rows, &run->wrong, run->of->subject, run->of->why);
    status = status == LAUNCH_DONE ? reserve(run, false) : status;
    if (status != LAUNCH_DONE) {
        return status;
    }
    run->before = remote_window(&run->of->subject->device, 2 * run->plan.image_bytes);
    if (run->before == NULL) {
        reason_write(run->of->why, "out of memory");
        return LAUNCH_ERROR;
    }
    run->after = run->before + run->plan.image_bytes;
    layout_pack(run->before, &run->plan, period, run->style.poison);
    memcpy(run->after, run->before, run->plan.image_bytes);
    status = copy_guards(run, STEP_UPLOAD);
    for (uint64_t row = 0; status == LAUNCH_DONE && row < run->rows; row += run->plan.call.rows) {
        status = copy(run, STEP_UPLOAD, PERIOD, row);
    }
    step steps[] = {{.kind = STEP_SCHEDULE},
                    layout_launch(&run->plan, run->of->subject->kernel),
                    {.kind = STEP_WAIT}};
    steps[1].call.rows = run->rows;
    steps_reply reply;
    if (status == LAUNCH_DONE) {
        status = launch_steps(&reply, &run->wrong, run->of->subject, steps, 3, run->of->why);
    }
    return status == LAUNCH_DONE ? copy_guards(run, STEP_DOWNLOAD) : status;
}

/* UMAC is several times quicker than SHA-256, and a kernel's errors are not aimed at its key. */
static bool is_new(repetition *run) {
    static const uint8_t key[UMAC_KEY_SIZE] = "rowcert's rows";
    struct umac128_ctx hash;
    uint8_t digest[UMAC128_DIGEST_SIZE];
    umac128_set_key(&hash, key);
    umac128_update(&hash, run->plan.image_bytes, run->after);
    DIGEST(umac128, UMAC128, &hash, digest);
    for (size_t i = 0; i < run->judged_count; i++) {
        if (memcmp(run->judged[i], digest, sizeof digest) == 0) {
            return false;
        }
    }
    if (run->judged_count < REMEMBERED_PERIODS) {
        memcpy(run->judged[run->judged_count++], digest, sizeof digest);
    }
    return true;
}

static launch_status judge_period(repetition *run, const batch *period, uint64_t first_row) {
    judgement *found = &run->of->result->found;
    batch part = batch_rows(period, 0, rows_from(run, first_row));
    if (part.rows < period->rows) {
        memcpy(run->after, run->before, run->plan.image_bytes);
    }
    launch_status status = copy(run, STEP_DOWNLOAD, PERIOD, first_row);
    if (status != LAUNCH_DONE || (part.rows == period->rows && !is_new(run))) {
        return status;
    }
    found->rows = first_row;
    if (!layout_unpack(&part, &run->wrong, &run->plan, run->after, run->before)) {
        run->wrong.row += first_row;
        return LAUNCH_STRAYED;
    }
    const bool judged =
        judge_batch(found, &run->of->posed->claim, &part, run->of->truth, run->of->why) &&
        trial_keep_evidence(run->of, &part, first_row, run->style);
    return judged ? LAUNCH_DONE : LAUNCH_ERROR;
}

trial_status trial_repeated(const trial *of, const batch *inputs) {
    const problem *posed = of->posed;
    batch period = *inputs;
    if (posed->claim.nz_layout) {
        reason_write(of->why, "rows in strips cannot be repeated on the device");
        return TRIAL_SKIPPED;
    }
    /* There is one run, so the poison is the one that is never a right answer. */
    repetition run = {.of = of,
                      .plan = layout_plan(&period, &posed->claim, posed->placement, true),
                      .style = {posed->placement, POISON_LARGE, 0, 0},
                      .rows = problem_rows(posed)};
    if (!batch_allocate_outputs(&period)) {
        batch_free_outputs(&period);
        reason_write(of->why, "out of memory");
        return TRIAL_ERROR;
    }
    remote_hold(&of->subject->device);
    launch_status status = fill_and_launch(&run, &period);
    for (uint64_t row = 0;
         status == LAUNCH_DONE && of->result->found.failed_rows == 0 && row < run.rows;
         row += period.rows) {
        status = judge_period(&run, &period, row);
    }
    (void)reserve(&run, true); /* if this fails, so will the next case, which will say why */
    remote_release(&of->subject->device);
    batch_free_outputs(&period);
    of->result->found.rows = run.rows;
    const trial_status outcome = trial_record(of->result, status, &run.wrong);
    return trial_keep_evidence(of, &period, 0, run.style) ? outcome : TRIAL_ERROR;
}
