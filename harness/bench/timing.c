#include "harness/bench/timing.h"

#include <math.h>
#include <stdlib.h>

enum { CACHES_BETWEEN_USES = 4, MOST_SETS = 1024, SET_ALIGNMENT = 256, MOST_LAUNCHES = 64 };
static const double SAMPLE_SECONDS = 0.004;

typedef struct {
    const device_kernel *subject;
    const operation *op;
    layout plan; /* of one period */
    uint64_t rows;
    uint64_t set_bytes[MOST_TENSORS]; /* from one set to the next, in each buffer */
    uint64_t sets, next_set;
    tensor_id copy_to; /* the first output with a value for each column, if there is one */
    failure *wrong;
    reason *why;
} benchmark;

/* One of the two things that are timed. */
typedef struct {
    step launch;     /* on the first set */
    size_t launches; /* in a sample */
    double samples[TIMING_MOST_SAMPLES];
} series;

static launch_status run(double *seconds, const benchmark *self, const step *steps, size_t count) {
    steps_reply reply;
    const launch_status status =
        launch_steps(&reply, self->wrong, self->subject, steps, count, self->why);
    if (seconds != NULL) {
        *seconds = reply.seconds;
    }
    return status;
}

static uint64_t tensor_bytes(const benchmark *self, tensor_id tensor, uint64_t rows) {
    return rows * self->plan.call.tensors[tensor].pitch * self->plan.call.tensors[tensor].bytes;
}

/* Chooses the yardstick and the number of sets, and counts the bytes. */
static void plan_sets(benchmark *self, timing *taken) {
    bool copies = false;
    self->copy_to = self->op->first_output;
    for (tensor_id tensor = self->op->first_output; !copies && tensor < MOST_TENSORS; tensor++) {
        copies = self->plan.call.tensors[tensor].at.present &&
                 tensor_has_axis(self->op, tensor, AXIS_COLUMNS);
        self->copy_to = copies ? tensor : self->copy_to;
    }
    const uint64_t input = tensor_bytes(self, LEADING_INPUT, self->rows);
    taken->yardstick = copies ? YARDSTICK_COPY : YARDSTICK_READ;
    taken->plain.bytes = copies ? 2 * input : input;
    uint64_t one_set = 0;
    for (tensor_id tensor = 0; tensor < MOST_TENSORS; tensor++) {
        const uint64_t bytes = tensor_bytes(self, tensor, self->rows);
        const uint64_t room = tensor == self->copy_to && copies && input > bytes ? input : bytes;
        self->set_bytes[tensor] = (room + SET_ALIGNMENT - 1) / SET_ALIGNMENT * SET_ALIGNMENT;
        one_set += self->set_bytes[tensor];
        taken->kernel.bytes += bytes;
    }
    const rowcert_device_info *device = &target_describe(self->subject->device.owner)->device;
    double sets = ceil(CACHES_BETWEEN_USES * (double)device->cache_bytes / (double)input);
    if (device->memory_bytes > 0) {
        sets = fmin(sets, floor((double)device->memory_bytes / 2 / (double)one_set));
    }
    self->sets = (uint64_t)fmax(fmin(sets, MOST_SETS), 1);
    taken->cached = self->sets * input <= device->cache_bytes;
}

static launch_status reserve(const benchmark *self, bool release) {
    step steps[BUFFER_COUNT];
    for (uint32_t buffer = 0; buffer < BUFFER_COUNT; buffer++) {
        const uint64_t bytes = buffer == BUFFER_SCRATCH
                                   ? self->plan.call.tensors[BUFFER_SCRATCH].writable
                                   : self->sets * self->set_bytes[buffer];
        steps[buffer] = (step){
            .kind = STEP_RESERVE_EXACTLY, .to = {.buffer = buffer}, .bytes = release ? 0 : bytes};
    }
    return run(NULL, self, steps, BUFFER_COUNT);
}

/* Uploads the period's inputs, which are in the window, as the rows from `first` of one set. */
static launch_status upload_period(const benchmark *self, uint64_t set, uint64_t first) {
    const uint64_t left = self->rows - first;
    step steps[MOST_TENSORS];
    size_t count = 0;
    for (tensor_id tensor = 0; tensor < self->op->first_output; tensor++) {
        if (self->plan.call.tensors[tensor].at.present) {
            steps[count++] = (step){
                .kind = STEP_UPLOAD,
                .to = {true, tensor,
                       set * self->set_bytes[tensor] + tensor_bytes(self, tensor, first)},
                .window_offset = self->plan.buffers[tensor].start,
                .bytes = tensor_bytes(self, tensor,
                                      left < self->plan.call.rows ? left : self->plan.call.rows)};
        }
    }
    return run(NULL, self, steps, count);
}

static launch_status fill_sets(const benchmark *self, const batch *period) {
    unsigned char *image = remote_window(&self->subject->device, self->plan.image_bytes);
    if (image == NULL) {
        reason_write(self->why, "out of memory");
        return LAUNCH_ERROR;
    }
    layout_pack(image, &self->plan, period, POISON_LARGE);
    launch_status status = reserve(self, false);
    for (uint64_t set = 0; set < self->sets; set++) {
        for (uint64_t row = 0; status == LAUNCH_DONE && row < self->rows; row += period->rows) {
            status = upload_period(self, set, row);
        }
    }
    return status;
}

static step on_next_set(benchmark *self, step launch) {
    const uint64_t set = self->next_set++ % self->sets;
    for (tensor_id tensor = 0; tensor < MOST_TENSORS; tensor++) {
        launch.call.tensors[tensor].at.offset = set * self->set_bytes[tensor];
    }
    launch.from.offset = set * self->set_bytes[LEADING_INPUT];
    launch.to.offset = set * self->set_bytes[self->copy_to];
    return launch;
}

static launch_status sample(double *seconds, benchmark *self, step launch, size_t launches) {
    step steps[MOST_LAUNCHES + 2] = {{.kind = STEP_TIMER_START}};
    for (size_t i = 1; i <= launches; i++) {
        steps[i] = on_next_set(self, launch);
    }
    steps[launches + 1] = (step){.kind = STEP_TIMER_STOP};
    const launch_status status = run(seconds, self, steps, launches + 2);
    *seconds /= (double)launches;
    return status;
}

/* The first launch pays for loading code, the second tells how many make a sample, and a sample
 * that is thrown away brings the device up to speed. */
static launch_status warm_up(series *timed_one, benchmark *self) {
    const step first[] = {
        {.kind = STEP_SCHEDULE}, on_next_set(self, timed_one->launch), {.kind = STEP_WAIT}};
    double seconds = 0;
    launch_status status = run(NULL, self, first, sizeof first / sizeof *first);
    status = status == LAUNCH_DONE ? sample(&seconds, self, timed_one->launch, 1) : status;
    timed_one->launches = (size_t)fmax(fmin(ceil(SAMPLE_SECONDS / seconds), MOST_LAUNCHES), 1);
    return status == LAUNCH_DONE ? sample(&seconds, self, timed_one->launch, timed_one->launches)
                                 : status;
}

static int compare_seconds(const void *left, const void *right) {
    const double one = *(const double *)left;
    const double other = *(const double *)right;
    return (one > other) - (one < other);
}

static bool summarize(timed *summary, double *samples, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (!isfinite(samples[i]) || samples[i] <= 0) {
            return false;
        }
    }
    qsort(samples, count, sizeof *samples, compare_seconds);
    summary->least = samples[0];
    summary->median = (samples[(count - 1) / 2] + samples[count / 2]) / 2;
    summary->most = samples[count - 1];
    return true;
}

static launch_status take_samples(timing *taken, benchmark *self, size_t samples) {
    const bool copies = taken->yardstick == YARDSTICK_COPY;
    series both[] = {{.launch = layout_launch(&self->plan, self->subject->kernel)},
                     {.launch = {.kind = STEP_STREAM,
                                 .to = {copies, self->copy_to, 0},
                                 .from = {true, LEADING_INPUT, 0},
                                 .bytes = tensor_bytes(self, LEADING_INPUT, self->rows)}}};
    both[0].launch.call.rows = self->rows;
    launch_status status = warm_up(&both[0], self);
    if (status != LAUNCH_DONE) {
        return status;
    }
    status = warm_up(&both[1], self);
    if (status == LAUNCH_FAILED && self->wrong->kind == FAILURE_REFUSED) {
        taken->yardstick = YARDSTICK_NONE; /* it is optional in a device */
        status = LAUNCH_DONE;
    }
    const size_t count = taken->yardstick == YARDSTICK_NONE ? 1 : 2;
    for (size_t i = 0; status == LAUNCH_DONE && i < samples * count; i++) {
        series *next = &both[i % count];
        status = sample(&next->samples[i / count], self, next->launch, next->launches);
    }
    if (status == LAUNCH_DONE &&
        !(summarize(&taken->kernel, both[0].samples, samples) &&
          (count == 1 || summarize(&taken->plain, both[1].samples, samples)))) {
        reason_write(self->why, "the device's timer gave a time that is not a positive number");
        return LAUNCH_SKIPPED;
    }
    return status;
}

launch_status timing_take(timing *taken, failure *wrong, const device_kernel *subject,
                          const problem *posed, size_t samples, reason *why) {
    benchmark self = {.subject = subject,
                      .op = posed->claim.kind.op,
                      .plan = layout_plan(&posed->data, &posed->claim, 0, false),
                      .rows = posed->launch_rows,
                      .wrong = wrong,
                      .why = why};
    *taken = (timing){0};
    plan_sets(&self, taken);
    remote_hold(&subject->device);
    launch_status status = launch_plan_scratch(&self.plan, self.rows, wrong, subject, why);
    status = status == LAUNCH_DONE ? fill_sets(&self, &posed->data) : status;
    status = status == LAUNCH_DONE ? take_samples(taken, &self, samples) : status;
    if (status == LAUNCH_DONE) {
        status = reserve(&self, true);
    }
    remote_release(&subject->device);
    return status;
}
