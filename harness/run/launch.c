#include "harness/run/launch.h"

#include "harness/base/text.h"

#include <inttypes.h>
#include <string.h>

launch_status launch_steps(steps_reply *reply, failure *wrong, const candidate *subject,
                           const step *steps, size_t count, reason *why) {
    static const struct {
        failure_id kind;
        const char *words;
    } faults[] = {[STEPS_REFUSED] = {FAILURE_REFUSED, "the launch of a claimed case failed"},
                  [STEPS_DEVICE_ERROR] = {FAILURE_DEVICE_ERROR, "the device reported an error"},
                  [STEPS_CRASHED] = {FAILURE_CRASH, "the kernel did not return"},
                  [STEPS_TIMED_OUT] = {FAILURE_TIMEOUT, "the kernel hangs"}};
    *reply = remote_run(&subject->device, steps, count);
    switch (reply->status) {
    case STEPS_DONE:
        return LAUNCH_DONE;
    case STEPS_NO_MEMORY:
        reason_write(why, "the device has too little memory: %s", reply->text);
        return LAUNCH_SKIPPED;
    case STEPS_STOPPED:
    case STEPS_IMPOSSIBLE:
        reason_write(why, "%s", reply->text);
        return LAUNCH_SKIPPED;
    default:
        *wrong = (failure){.kind = faults[reply->status].kind};
        text_append(wrong->text, sizeof wrong->text, "%s: %s", faults[reply->status].words,
                    reply->text);
        return LAUNCH_FAILED;
    }
}

launch_status launch_plan_scratch(layout *plan, uint64_t rows, failure *wrong,
                                  const candidate *subject, reason *why) {
    const target_description *described = target_describe(subject->device.owner);
    if (!described->kernels[subject->kernel].has_scratch) {
        return LAUNCH_DONE;
    }
    step ask = {.kind = STEP_ASK_SCRATCH, .kernel = (uint32_t)subject->kernel, .call = plan->call};
    ask.call.rows = (int64_t)rows;
    steps_reply reply;
    const launch_status status = launch_steps(&reply, wrong, subject, &ask, 1, why);
    const uint64_t most = described->device.memory_bytes;
    if (status == LAUNCH_DONE && reply.bytes > (most > 0 ? most : (uint64_t)1 << 34)) {
        reason_write(why,
                     "the kernel asks for %" PRIu64 " bytes of scratch, more than the device has",
                     reply.bytes);
        return LAUNCH_SKIPPED;
    }
    layout_add_scratch(plan, status == LAUNCH_DONE ? reply.bytes : 0);
    return status;
}

/* The window holds the image before the launch, and then the image after it. The image is one
 * buffer on the device too, which takes one copy each way, unless a memory checker is to see the
 * ends of the tensors. */
static size_t list_steps(step *steps, const layout *tensors, const candidate *subject,
                         uint32_t order) {
    layout plan = *tensors;
    step launch = layout_launch(&plan, subject->kernel);
    if (!subject->no_guards) {
        for (size_t i = 0; i < BUFFER_COUNT; i++) {
            launch.tensors[i].offset += tensors->buffers[launch.tensors[i].buffer].start;
            launch.tensors[i].buffer = 0;
            plan.buffers[i].used = i == 0;
        }
        plan.buffers[0].bytes = plan.image_bytes;
    }
    size_t count = 0;
    for (uint32_t buffer = 0; buffer < BUFFER_COUNT; buffer++) {
        if (plan.buffers[buffer].used) {
            const step whole = {.to = {true, buffer, 0},
                                .window_offset = plan.buffers[buffer].start,
                                .bytes = plan.buffers[buffer].bytes};
            steps[count] = steps[count + 1] = whole;
            steps[count++].kind = subject->no_guards ? STEP_RESERVE_EXACTLY : STEP_RESERVE;
            steps[count++].kind = STEP_UPLOAD;
        }
    }
    steps[count++] = (step){.kind = STEP_SCHEDULE, .order = order};
    steps[count++] = launch;
    steps[count++] = (step){.kind = STEP_WAIT};
    for (uint32_t buffer = 0; buffer < BUFFER_COUNT; buffer++) {
        if (plan.buffers[buffer].used) {
            steps[count++] = (step){.kind = STEP_DOWNLOAD,
                                    .from = {true, buffer, 0},
                                    .window_offset = plan.image_bytes + plan.buffers[buffer].start,
                                    .bytes = plan.buffers[buffer].bytes};
        }
    }
    return count;
}

/* Tells which memory a kernel read, by poisoning it differently from the rest. */
static void swap_poison(unsigned char *image, const layout *plan, launch_style style) {
    for (uint32_t buffer = SLOT_FIRST_OUTPUT; buffer < BUFFER_COUNT; buffer++) {
        if ((style.swapped >> buffer & 1U) != 0 && plan->buffers[buffer].used) {
            memset(image + plan->buffers[buffer].start, POISON_LOW, plan->buffers[buffer].bytes);
        }
    }
}

launch_status launch_batch(batch *data, failure *wrong, const candidate *subject,
                           launch_style style, reason *why) {
    const remote *device = &subject->device;
    layout plan = layout_plan(data, subject->claim, style.placement, !subject->no_guards);
    remote_share(device);
    launch_status status = launch_plan_scratch(&plan, data->rows, wrong, subject, why);
    remote_release(device);
    if (status != LAUNCH_DONE) {
        return status;
    }
    unsigned char *before = remote_window(device, 2 * plan.image_bytes);
    if (before == NULL) {
        reason_write(why, "out of memory for a launch of %zu bytes", plan.image_bytes);
        return LAUNCH_ERROR;
    }
    layout_pack(before, &plan, data, style.poison);
    swap_poison(before, &plan, style);
    step steps[3 * BUFFER_COUNT + 3];
    const size_t count = list_steps(steps, &plan, subject, style.order);
    steps_reply reply;
    remote_share(device);
    status = launch_steps(&reply, wrong, subject, steps, count, why);
    remote_release(device);
    if (status != LAUNCH_DONE ||
        layout_unpack(data, wrong, &plan, before + plan.image_bytes, before)) {
        return status;
    }
    if (wrong->kind == FAILURE_OUT_OF_BOUNDS) {
        remote_distrust(device);
    }
    return LAUNCH_STRAYED;
}
