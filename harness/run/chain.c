/* Trials in which a kernel's results are fed back to it: a row tile by tile through flash_update,
 * and states in some order and tree shape through merge. Each call is judged, and so is the end. */
#include "harness/run/trial.h"

#include "harness/base/text.h"
#include "vectors/random.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    trial_result *result;
    const device_kernel *subject;
    const trial *asked;
    random_stream draw;
    size_t steps;
    batch last; /* the latest call */
    reason *why;
} chain;

/* The first width from `columns` that the kernel serves. The whole row's is one. */
static size_t served_width(const chain *links, size_t columns) {
    while (columns < links->asked->inputs->columns &&
           !widths_contain(&links->subject->claim->columns, columns)) {
        columns++;
    }
    return columns;
}

/* Makes a call whose entries are all -inf and whose states are all empty. */
static bool make_call(batch *call, const chain *links, size_t columns, bool first_tile) {
    const batch *whole = links->asked->inputs;
    *call = (batch){.kind = whole->kind,
                    .rows = whole->rows,
                    .columns = served_width(links, columns),
                    .parts = 1,
                    .first_tile = first_tile};
    if (!batch_allocate_inputs(call)) {
        batch_free(call);
        return reason_no_memory(links->why);
    }
    const slot_id slot = batch_has(call, SLOT_X) ? SLOT_X : SLOT_MAX_IN;
    for (size_t i = 0; i < call->rows * call->columns; i++) {
        call->bits[slot][i] = dtype_minus_infinity(signature_format(&call->kind, slot));
    }
    return true;
}

/* Takes over `call`. True if the chain can go on. */
static bool run_step(trial_status *status, chain *links, batch *call, size_t number) {
    judgement *found = &links->result->found;
    batch_free(&links->last);
    links->last = *call;
    found->rows = 0; /* every step has the same rows */
    *status = trial_call(links->result, &links->last, links->subject, links->asked->spec->placement,
                         NULL, links->why);
    if (*status == TRIAL_JUDGED && found->failed_rows > 0) {
        text_append(found->first_failure.text, sizeof found->first_failure.text,
                    " (in call %zu of a chain of %zu)", number + 1, links->steps);
    }
    return *status == TRIAL_JUDGED && found->failed_rows == 0;
}

static trial_status feed_tiles(chain *links) {
    const batch *whole = links->asked->inputs;
    trial_status status = TRIAL_JUDGED;
    size_t start = 0;
    for (size_t number = 0; number < links->steps; number++) {
        /* Tiles vary around an even share, and leave a column for each that follows. */
        const size_t following = links->steps - 1 - number;
        const size_t left = whole->columns - start;
        size_t width = 1 + random_below(&links->draw, 2 * left / (following + 1) - 1);
        width = following == 0 || width > left - following ? left - following : width;
        batch call;
        if (!make_call(&call, links, width, number == 0)) {
            return TRIAL_ERROR;
        }
        for (size_t row = 0; row < call.rows; row++) {
            memcpy(call.bits[SLOT_X] + row * call.columns,
                   whole->bits[SLOT_X] + row * whole->columns + start, width * sizeof(uint32_t));
            if (number > 0) {
                call.bits[SLOT_MAX_IN][row] = links->last.bits[SLOT_MAX][row];
                call.bits[SLOT_SUM_IN][row] = links->last.bits[SLOT_SUM][row];
            }
        }
        start += width;
        if (!run_step(&status, links, &call, number)) {
            break;
        }
    }
    return status;
}

static void copy_states(batch *to, size_t to_column, const uint32_t *maxima, const uint32_t *sums,
                        size_t from_width) {
    for (size_t row = 0; row < to->rows; row++) {
        to->bits[SLOT_MAX_IN][row * to->columns + to_column] = maxima[row * from_width];
        to->bits[SLOT_SUM_IN][row * to->columns + to_column] = sums[row * from_width];
    }
}

static void move_column(batch *to, size_t to_column, const batch *from, size_t column) {
    copy_states(to, to_column, from->bits[SLOT_MAX_IN] + column, from->bits[SLOT_SUM_IN] + column,
                from->columns);
}

/* Each call takes states from anywhere in the pool and puts their merge back; the last takes all.
 */
static trial_status merge_as_tree(chain *links, batch *pool) {
    trial_status status = TRIAL_JUDGED;
    size_t left = pool->columns;
    for (size_t number = 0; number < links->steps; number++) {
        const size_t following = links->steps - 1 - number;
        size_t taken = 2 + random_below(&links->draw, 2 * left / (following + 1) - 1);
        taken = following == 0 || taken > left - following ? left - following : taken;
        batch call;
        if (!make_call(&call, links, taken, false)) {
            return TRIAL_ERROR;
        }
        for (size_t column = 0; column < taken; column++) {
            const size_t chosen = random_below(&links->draw, left--);
            move_column(&call, column, pool, chosen);
            move_column(pool, chosen, pool, left);
        }
        if (!run_step(&status, links, &call, number)) {
            break;
        }
        copy_states(pool, left++, links->last.bits[SLOT_MAX], links->last.bits[SLOT_SUM], 1);
    }
    return status;
}

static trial_status judge_end(chain *links) {
    judgement *found = &links->result->found;
    batch whole = *links->asked->inputs;
    if (whole.kind.op == OP_FLASH_UPDATE) {
        whole.kind.op = OP_NORMALIZER;
    }
    whole.bits[SLOT_MAX] = links->last.bits[SLOT_MAX];
    whole.bits[SLOT_SUM] = links->last.bits[SLOT_SUM];
    if (!judge_chain(found, links->subject->claim, &whole, links->steps, links->why)) {
        return TRIAL_ERROR;
    }
    if (found->failed_rows > 0) {
        text_append(found->first_failure.text, sizeof found->first_failure.text,
                    " (at the end of a chain of %zu calls, each within its own bound)",
                    links->steps);
    }
    const launch_style style = {links->asked->spec->placement, POISON_NAN, 0, 0};
    return trial_keep_evidence(links->result, &links->last, 0, style, links->why) ? TRIAL_JUDGED
                                                                                  : TRIAL_ERROR;
}

trial_status trial_chain(trial_result *result, const device_kernel *subject, const trial *asked,
                         reason *why) {
    const batch *whole = asked->inputs;
    const bool is_merge = whole->kind.op == OP_MERGE;
    const size_t most = is_merge && whole->columns > 1 ? whole->columns - 1 : whole->columns;
    chain links = {.result = result,
                   .subject = subject,
                   .asked = asked,
                   .draw = random_branch_text((random_stream){asked->seed}, asked->spec->id),
                   .steps = asked->spec->chain_steps < most ? asked->spec->chain_steps : most,
                   .why = why};
    batch pool = {0};
    trial_status status = TRIAL_ERROR;
    if (links.steps == 0) {
        reason_write(why, "a chain needs at least one column");
    } else if (!is_merge) {
        status = feed_tiles(&links);
    } else if (batch_repeat(&pool, whole, whole->rows) || reason_no_memory(why)) {
        status = merge_as_tree(&links, &pool);
    }
    if (status == TRIAL_JUDGED && result->found.failed_rows == 0) {
        status = judge_end(&links);
    }
    batch_free(&pool);
    batch_free(&links.last);
    return status;
}
