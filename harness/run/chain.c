/* Trials in which a kernel's results are fed back to it. A row goes tile by tile through an
 * operation that takes an earlier state, and in some order and tree shape through one that takes
 * states in its columns. Each call is judged, and so is the end. */
#include "harness/run/trial.h"

#include "harness/base/text.h"
#include "vectors/random.h"

typedef struct {
    trial run;
    const batch *whole;
    random_stream draw;
    size_t steps;
    batch last; /* the latest call */
} chain;

/* Makes a call whose logits are all -inf and whose states are all empty, at the first width from
 * `columns` that the kernel serves. The whole row's is one. */
static bool make_call(batch *call, const chain *links, size_t columns, bool omits_optional) {
    *call = batch_sizes(links->whole);
    call->omits_optional = omits_optional;
    call->columns = columns;
    while (call->columns < links->whole->columns &&
           !widths_contain(&links->run.posed->claim.columns, call->columns)) {
        call->columns++;
    }
    if (!batch_allocate_inputs(call)) {
        batch_free(call);
        return reason_no_memory(links->run.why);
    }
    const array logits = batch_array(call, call->kind.op->logits);
    array_fill(logits, dtype_minus_infinity(logits.format));
    return true;
}

/* Copies the state that `from` gave into one column of the inputs of `to`. */
static void feed(const batch *to, size_t column, const batch *from) {
    const operation *op = from->kind.op;
    FOR_OUTPUTS(output, from) {
        const tensor_id input = operation_tensor(op, op->tensors[output].feeds);
        for (size_t row = 0; input != NO_TENSOR && row < to->rows; row++) {
            array_set_bits(batch_array(to, input), row * batch_width(to, input) + column,
                           array_bits(batch_array(from, output), row));
        }
    }
}

/* Takes over `call`. True if the chain can go on. */
static bool run_step(trial_status *status, chain *links, batch *call, size_t number) {
    judgement *found = &links->run.result->found;
    batch_free(&links->last);
    links->last = *call;
    found->rows = 0; /* every step has the same rows */
    *status = trial_call(&links->run, &links->last);
    if (*status == TRIAL_JUDGED && found->failed_rows > 0) {
        text_append(found->first_failure.text, sizeof found->first_failure.text,
                    " (in call %zu of a chain of %zu)", number + 1, links->steps);
    }
    return *status == TRIAL_JUDGED && found->failed_rows == 0;
}

/* How many of `left` columns call `number` takes: about an even share, and at least `fewest`, but
 * leaving one for each call that follows. The last takes all. */
static size_t draw_share(chain *links, size_t number, size_t left, size_t fewest) {
    const size_t following = links->steps - 1 - number;
    const size_t share = fewest + random_below(&links->draw, 2 * left / (following + 1) - 1);
    return following == 0 || share > left - following ? left - following : share;
}

static trial_status feed_tiles(chain *links) {
    trial_status status = TRIAL_JUDGED;
    for (size_t number = 0, start = 0; number < links->steps; number++) {
        const size_t width = draw_share(links, number, links->whole->columns - start, 1);
        batch call;
        if (!make_call(&call, links, width, number == 0)) {
            return TRIAL_ERROR;
        }
        batch_copy(&call, 0, links->whole, start, AXIS_COLUMNS, width);
        if (number > 0) {
            feed(&call, 0, &links->last);
        }
        start += width;
        if (!run_step(&status, links, &call, number)) {
            break;
        }
    }
    return status;
}

/* Each call takes states from anywhere in the pool, and its result is put back. */
static trial_status feed_tree(chain *links, const batch *pool) {
    trial_status status = TRIAL_JUDGED;
    for (size_t number = 0, left = pool->columns; number < links->steps; number++) {
        const size_t taken = draw_share(links, number, left, 2);
        batch call;
        if (!make_call(&call, links, taken, false)) {
            return TRIAL_ERROR;
        }
        for (size_t column = 0; column < taken; column++) {
            const size_t chosen = random_below(&links->draw, left--);
            batch_copy(&call, column, pool, chosen, AXIS_COLUMNS, 1);
            batch_copy(pool, chosen, pool, left, AXIS_COLUMNS, 1);
        }
        if (!run_step(&status, links, &call, number)) {
            break;
        }
        feed(pool, left++, &links->last);
    }
    return status;
}

static trial_status judge_end(chain *links) {
    const trial *run = &links->run;
    const operation *op = links->whole->kind.op;
    judgement *found = &run->result->found;
    batch end = batch_sizes(links->whole);
    end.kind.op = op->chain_result;
    end.kind.declared = 0; /* its bits are of the other operation's tensors */
    FOR_TENSORS(tensor, &end) {
        const batch *from = tensor < end.kind.op->first_output ? links->whole : &links->last;
        end.tensors[tensor] =
            from->tensors[operation_tensor(op, end.kind.op->tensors[tensor].name)];
    }
    if (!judge_chain(found, &run->posed->claim, &end, links->steps, run->why)) {
        return TRIAL_ERROR;
    }
    if (found->failed_rows > 0) {
        failure *wrong = &found->first_failure;
        wrong->tensor = operation_tensor(op, end.kind.op->tensors[wrong->tensor].name);
        text_append(wrong->text, sizeof wrong->text,
                    " (at the end of a chain of %zu calls, each within its own bound)",
                    links->steps);
    }
    const launch_style style = {run->posed->placement, POISON_NAN, 0, 0};
    return trial_keep_evidence(run, &links->last, 0, style) ? TRIAL_JUDGED : TRIAL_ERROR;
}

trial_status trial_chain(const trial *run, const batch *inputs) {
    const bool is_tree = !operation_has(inputs->kind.op, OP_OPTIONAL_INPUTS);
    const size_t most = is_tree && inputs->columns > 1 ? inputs->columns - 1 : inputs->columns;
    chain links = {.run = *run,
                   .whole = inputs,
                   .draw = random_branch_text((random_stream){run->posed->seed}, run->posed->id),
                   .steps = run->posed->chain_steps < most ? run->posed->chain_steps : most};
    links.run.truth = NULL; /* each call has inputs of its own */
    batch pool = {0};
    trial_status status = TRIAL_ERROR;
    if (!is_tree) {
        status = feed_tiles(&links);
    } else if (batch_repeat(&pool, inputs, inputs->rows) || reason_no_memory(run->why)) {
        status = feed_tree(&links, &pool);
    }
    if (status == TRIAL_JUDGED && run->result->found.failed_rows == 0) {
        status = judge_end(&links);
    }
    batch_free(&pool);
    batch_free(&links.last);
    return status;
}
