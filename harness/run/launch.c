#include "harness/run/launch.h"

#include "harness/base/text.h"

#include <inttypes.h>
#include <string.h>

/* If the device's words mean that the kernel could not be run at all, what to do about it. */
static const char *remedy_for(const char *said) {
    static const char for_this_card[] =
        "Build for this card: give nvcc -arch=native or hipcc --offload-arch=native, or configure "
        "rowcert afresh on this machine for its own kernels";
    static const char newer_driver[] = "Update the driver, or build with an older toolkit";
    static const char *const remedies[][2] = {
        {"no kernel image", for_this_card},
        {"NoKernelImage", for_this_card},
        {"NoBinaryForGpu", for_this_card},
        {"invalid device function", for_this_card},
        {"InvalidDeviceFunction", for_this_card},
        {"unsupported toolchain", newer_driver},
        {"UnsupportedPtxVersion", newer_driver},
        {"driver version is insufficient", newer_driver},
        {"InsufficientDriver", newer_driver},
        {"the CPU executor cannot run", "Judge it on a card"}};
    for (size_t i = 0; i < sizeof remedies / sizeof *remedies; i++) {
        if (strstr(said, remedies[i][0]) != NULL) {
            return remedies[i][1];
        }
    }
    return NULL;
}

launch_status launch_steps(steps_reply *reply, failure *wrong, const device_kernel *subject,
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
        if (remedy_for(reply->text) != NULL) {
            reason_write(why, "%s. %s", reply->text, remedy_for(reply->text));
            return LAUNCH_SKIPPED;
        }
        *wrong = (failure){.kind = faults[reply->status].kind};
        text_append(wrong->text, sizeof wrong->text, "%s: %s", faults[reply->status].words,
                    reply->text);
        return LAUNCH_FAILED;
    }
}

launch_status launch_plan_scratch(layout *plan, uint64_t rows, failure *wrong,
                                  const device_kernel *subject, reason *why) {
    const target_description *described = target_describe(subject->device.owner);
    if (!described->kernels[subject->kernel].has_scratch) {
        return LAUNCH_DONE;
    }
    step ask = {.kind = STEP_ASK_SCRATCH, .kernel = (uint32_t)subject->kernel, .call = plan->call};
    ask.call.rows = rows;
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

/* Up to this size, the round trips to a GPU cost more than the bytes. */
enum { SMALL_IMAGE_BYTES = 1 << 19 };

/* One request to the device. The window holds each attempt's image before the launches, then each
 * one's image after them, and then a byte for each that says whether it began. */
typedef struct {
    const device_kernel *subject;
    const layout *plan;
    attempt *attempts;
    size_t count;
} exchange;

static size_t after_at(const exchange *trip) {
    return trip->count * trip->plan->image_bytes;
}

static size_t marks_at(const exchange *trip) {
    return 2 * after_at(trip);
}

/* All images are one buffer on the device, which takes one copy each way, unless a memory checker
 * is to see the ends of the tensors. */
static size_t list_copies(step *steps, const exchange *trip, step_kind kind) {
    const bool apart = trip->subject->no_guards;
    size_t count = 0;
    for (uint32_t buffer = 0; buffer < BUFFER_COUNT; buffer++) {
        if (apart ? trip->plan->buffers[buffer].used : buffer == 0) {
            const size_t start = apart ? trip->plan->buffers[buffer].start : 0;
            steps[count++] =
                (step){.kind = kind,
                       .to = {true, buffer, 0},
                       .from = {true, buffer, 0},
                       .window_offset = start + (kind == STEP_DOWNLOAD ? after_at(trip) : 0),
                       .bytes = apart ? trip->plan->buffers[buffer].bytes : after_at(trip)};
        }
    }
    return count;
}

static step launch_of(const exchange *trip, size_t index) {
    step launch = layout_launch(trip->plan, trip->subject->kernel);
    for (size_t i = 0; !trip->subject->no_guards && i < BUFFER_COUNT; i++) {
        place *at = &launch.call.tensors[i].at;
        at->offset += index * trip->plan->image_bytes + trip->plan->buffers[at->buffer].start;
        at->buffer = 0;
    }
    return launch;
}

enum { MOST_STEPS = 3 * BUFFER_COUNT + 4 * MOST_ATTEMPTS };

static size_t list_steps(step steps[MOST_STEPS], const exchange *trip) {
    size_t count =
        list_copies(steps, trip, trip->subject->no_guards ? STEP_RESERVE_EXACTLY : STEP_RESERVE);
    count += list_copies(steps + count, trip, STEP_UPLOAD);
    for (size_t i = 0; i < trip->count; i++) {
        steps[count++] = (step){.kind = STEP_MARK, .window_offset = marks_at(trip) + i};
        steps[count++] = (step){.kind = STEP_SCHEDULE, .order = trip->attempts[i].style.order};
        steps[count++] = launch_of(trip, i);
        steps[count++] = (step){.kind = STEP_WAIT};
    }
    return count + list_copies(steps + count, trip, STEP_DOWNLOAD);
}

/* Tells which memory a kernel read, by poisoning it differently from the rest. */
static void swap_poison(unsigned char *image, const layout *plan, launch_style style) {
    for (uint32_t buffer = 0; buffer < BUFFER_COUNT; buffer++) {
        if ((style.swapped >> buffer & 1U) != 0 && plan->buffers[buffer].used) {
            memset(image + plan->buffers[buffer].start, POISON_LOW, plan->buffers[buffer].bytes);
        }
    }
}

static void take_outputs(const exchange *trip, unsigned char *window) {
    for (size_t i = 0; i < trip->count; i++) {
        attempt *one = &trip->attempts[i];
        unsigned char *before = window + i * trip->plan->image_bytes;
        const bool is_tidy =
            layout_unpack(&one->data, &one->wrong, trip->plan, before + after_at(trip), before);
        one->status = is_tidy ? LAUNCH_DONE : LAUNCH_STRAYED;
        if (!is_tidy && one->wrong.kind == FAILURE_OUT_OF_BOUNDS) {
            (void)remote_distrust(&trip->subject->device);
        }
    }
}

static void make_exchange(const exchange *trip, reason *why) {
    const remote *device = &trip->subject->device;
    attempt *first = trip->attempts;
    unsigned char *window = remote_window(device, marks_at(trip) + trip->count);
    if (window == NULL) {
        reason_write(why, "out of memory for a launch of %zu bytes", trip->plan->image_bytes);
        first->status = LAUNCH_ERROR;
        return;
    }
    for (size_t i = 0; i < trip->count; i++) {
        unsigned char *image = window + i * trip->plan->image_bytes;
        layout_pack(image, trip->plan, &first->data, trip->attempts[i].style.poison);
        swap_poison(image, trip->plan, trip->attempts[i].style);
        window[marks_at(trip) + i] = 0;
    }
    step steps[MOST_STEPS];
    const size_t count = list_steps(steps, trip);
    steps_reply reply;
    remote_share(device);
    first->status = launch_steps(&reply, &first->wrong, trip->subject, steps, count, why);
    remote_release(device);
    if (first->status == LAUNCH_DONE) {
        take_outputs(trip, window);
        return;
    }
    for (size_t i = 1; i < trip->count && window[marks_at(trip) + i] != 0; i++) {
        first->style = trip->attempts[i].style;
    }
}

void launch_attempts(attempt *attempts, size_t count, const device_kernel *subject,
                     const contract *claim, reason *why) {
    attempt *first = attempts;
    layout plan = layout_plan(&first->data, claim, first->style.placement, !subject->no_guards);
    remote_share(&subject->device);
    first->status = launch_plan_scratch(&plan, first->data.rows, &first->wrong, subject, why);
    remote_release(&subject->device);
    /* Attempts that go together lie at different addresses. */
    const bool go_together = plan.image_bytes <= SMALL_IMAGE_BYTES && !subject->no_guards &&
                             !(first->style.placement & PLACED_REUSED);
    const size_t at_once = go_together ? count : 1;
    launch_status latest = first->status;
    for (size_t i = 0; i < count && latest == LAUNCH_DONE; i += at_once) {
        make_exchange(&(exchange){subject, &plan, attempts + i, at_once}, why);
        latest = attempts[i].status;
    }
}
