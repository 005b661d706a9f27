/* Trials that are too large for the host. One tile of rows is repeated over the device's buffers,
 * and the results come back tile by tile. A tile that equals one already judged is not judged
 * again, so the figures are those of the distinct tiles. */
#include "harness/run/trial.h"

#include <nettle/umac.h>
#include <string.h>

/* Results may depend on a row's alignment, which repeats within this many tiles. */
enum { REMEMBERED_TILES = 256 };

typedef struct {
    trial_result *result;
    const device_kernel *subject;
    layout plan; /* of one tile */
    launch_style style;
    uint64_t rows;
    unsigned char *before, *after;
    uint8_t judged[REMEMBERED_TILES][UMAC128_DIGEST_SIZE];
    size_t judged_count;
    failure wrong;
    reason *why;
} tiling;

typedef enum { LEADING_GUARD, TILE, TRAILING_GUARD } piece;

static uint64_t row_bytes(const layout *plan, uint32_t buffer) {
    return buffer == BUFFER_SCRATCH ? 0 : plan->tensors[buffer].pitch * plan->tensors[buffer].bytes;
}

static uint64_t device_bytes(const tiling *run, uint32_t buffer) {
    const layout *plan = &run->plan;
    return plan->buffers[buffer].bytes + (run->rows - plan->rows) * row_bytes(plan, buffer);
}

static size_t rows_from(const tiling *run, uint64_t first_row) {
    return run->rows - first_row < run->plan.rows ? run->rows - first_row : run->plan.rows;
}

/* Copies one piece of every buffer. Scratch has no rows, and is all trailing guard. */
static launch_status copy(tiling *run, step_kind direction, piece which, uint64_t first_row) {
    const layout *plan = &run->plan;
    step steps[BUFFER_COUNT];
    size_t count = 0;
    for (uint32_t buffer = 0; buffer < BUFFER_COUNT; buffer++) {
        if (!plan->buffers[buffer].used) {
            continue;
        }
        const uint64_t lead = buffer == BUFFER_SCRATCH ? 0 : plan->tensors[buffer].at.offset;
        const uint64_t each = row_bytes(plan, buffer);
        const uint64_t tail = lead + plan->rows * each;
        const struct {
            uint64_t host, device, bytes;
        } pieces[] = {
            [LEADING_GUARD] = {0, 0, lead},
            [TILE] = {lead, lead + first_row * each, rows_from(run, first_row) * each},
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
    return launch_steps(&reply, &run->wrong, run->subject, steps, count, run->why);
}

static launch_status copy_guards(tiling *run, step_kind direction) {
    const launch_status status = copy(run, direction, LEADING_GUARD, 0);
    return status == LAUNCH_DONE ? copy(run, direction, TRAILING_GUARD, 0) : status;
}

/* Gives each buffer its size, or with `release` nothing. */
static launch_status reserve(tiling *run, bool release) {
    step steps[BUFFER_COUNT];
    uint64_t total = 0;
    for (uint32_t buffer = 0; buffer < BUFFER_COUNT; buffer++) {
        const bool wanted = run->plan.buffers[buffer].used && !release;
        steps[buffer] = (step){.kind = STEP_RESERVE_EXACTLY,
                               .to = {.buffer = buffer},
                               .bytes = wanted ? device_bytes(run, buffer) : 0};
        total += steps[buffer].bytes;
    }
    const uint64_t available = target_describe(run->subject->device.owner)->device.memory_bytes;
    if (available > 0 && total > available) {
        reason_write(run->why, "it needs %.1f GiB, and the device offers %.1f GiB",
                     (double)total / (1 << 30), (double)available / (1 << 30));
        return LAUNCH_SKIPPED;
    }
    steps_reply reply;
    failure ignored;
    reason unasked;
    return launch_steps(&reply, release ? &ignored : &run->wrong, run->subject, steps, BUFFER_COUNT,
                        release ? &unasked : run->why);
}

static launch_status fill_and_launch(tiling *run, const batch *tile) {
    launch_status status =
        launch_plan_scratch(&run->plan, run->rows, &run->wrong, run->subject, run->why);
    status = status == LAUNCH_DONE ? reserve(run, false) : status;
    if (status != LAUNCH_DONE) {
        return status;
    }
    run->before = remote_window(&run->subject->device, 2 * run->plan.image_bytes);
    if (run->before == NULL) {
        reason_write(run->why, "out of memory");
        return LAUNCH_ERROR;
    }
    run->after = run->before + run->plan.image_bytes;
    layout_pack(run->before, &run->plan, tile, run->style.poison);
    memcpy(run->after, run->before, run->plan.image_bytes);
    status = copy_guards(run, STEP_UPLOAD);
    for (uint64_t row = 0; status == LAUNCH_DONE && row < run->rows; row += run->plan.rows) {
        status = copy(run, STEP_UPLOAD, TILE, row);
    }
    step steps[] = {{.kind = STEP_SCHEDULE},
                    layout_launch(&run->plan, run->subject->kernel),
                    {.kind = STEP_WAIT}};
    steps[1].call.rows = (int64_t)run->rows;
    steps_reply reply;
    if (status == LAUNCH_DONE) {
        status = launch_steps(&reply, &run->wrong, run->subject, steps, 3, run->why);
    }
    return status == LAUNCH_DONE ? copy_guards(run, STEP_DOWNLOAD) : status;
}

/* UMAC is several times quicker than SHA-256, and a kernel's errors are not aimed at its key. */
static bool is_new(tiling *run) {
    static const uint8_t key[UMAC_KEY_SIZE] = "rowcert's tiles";
    struct umac128_ctx hash;
    uint8_t digest[UMAC128_DIGEST_SIZE];
    umac128_set_key(&hash, key);
    umac128_update(&hash, run->plan.image_bytes, run->after);
    umac128_digest(&hash, sizeof digest, digest);
    for (size_t i = 0; i < run->judged_count; i++) {
        if (memcmp(run->judged[i], digest, sizeof digest) == 0) {
            return false;
        }
    }
    if (run->judged_count < REMEMBERED_TILES) {
        memcpy(run->judged[run->judged_count++], digest, sizeof digest);
    }
    return true;
}

static launch_status judge_tile(tiling *run, const batch *tile, oracle *truth, uint64_t first_row) {
    judgement *found = &run->result->found;
    batch part = batch_rows(tile, 0, rows_from(run, first_row));
    if (part.rows < tile->rows) {
        memcpy(run->after, run->before, run->plan.image_bytes);
    }
    launch_status status = copy(run, STEP_DOWNLOAD, TILE, first_row);
    if (status != LAUNCH_DONE || (part.rows == tile->rows && !is_new(run))) {
        return status;
    }
    found->rows = first_row;
    if (!layout_unpack(&part, &run->wrong, &run->plan, run->after, run->before)) {
        run->wrong.row += first_row;
        return LAUNCH_STRAYED;
    }
    const bool judged = judge_batch(found, run->subject->claim, &part, truth, run->why) &&
                        trial_keep_evidence(run->result, &part, first_row, run->style, run->why);
    return judged ? LAUNCH_DONE : LAUNCH_ERROR;
}

trial_status trial_tiled(trial_result *result, const device_kernel *subject, const trial *asked,
                         reason *why) {
    batch tile = *asked->inputs;
    if (subject->claim->nz_layout) {
        reason_write(why, "rows in strips cannot be repeated on the device");
        return TRIAL_SKIPPED;
    }
    /* There is one run, so the poison is the one that is never a right answer. */
    tiling run = {.result = result,
                  .subject = subject,
                  .plan = layout_plan(&tile, subject->claim, asked->spec->placement, true),
                  .style = {asked->spec->placement, POISON_LARGE, 0, 0},
                  .rows = trial_rows(asked->spec, tile.rows, subject->claim),
                  .why = why};
    if (!batch_allocate_outputs(&tile)) {
        batch_free_outputs(&tile);
        reason_write(why, "out of memory");
        return TRIAL_ERROR;
    }
    remote_hold(&subject->device);
    launch_status status = fill_and_launch(&run, &tile);
    for (uint64_t row = 0;
         status == LAUNCH_DONE && result->found.failed_rows == 0 && row < run.rows;
         row += tile.rows) {
        status = judge_tile(&run, &tile, asked->truth, row);
    }
    (void)reserve(&run, true); /* if this fails, so will the next case, which will say why */
    remote_release(&subject->device);
    batch_free_outputs(&tile);
    result->found.rows = run.rows;
    const trial_status outcome = trial_record(result, status, &run.wrong);
    return trial_keep_evidence(result, &tile, 0, run.style, why) ? outcome : TRIAL_ERROR;
}
