#include "harness/run/remote.h"

#include "harness/base/text.h"
#include "harness/run/target_parts.h"

#include <stdlib.h>

/* Plain locks that are used in pairs have no way to fail. */
static void must_succeed(int error) {
    if (error != 0) {
        abort();
    }
}

size_t target_channels(const target *subject) {
    return subject->local != NULL ? 1 : WORKER_MOST_CHANNELS;
}

static bool is_shared(const remote *device) {
    return !device->owner->described.device.is_cpu;
}

static bool is_stopped(const remote *device) {
    return device->stop != NULL && *device->stop;
}

unsigned char *remote_window(const remote *device, size_t bytes) {
    window *shared = &device->owner->windows[device->channel];
    /* A worker pins a window anew whenever it grows, so it grows in large steps. */
    const size_t grain = (size_t)4 << 20;
    const bool enough =
        bytes < shared->bytes ||
        (bytes < SIZE_MAX / 2 && window_resize(shared, (bytes / grain + 1) * grain));
    return enough ? shared->memory : NULL;
}

void remote_hold(const remote *device) {
    must_succeed(is_shared(device) ? pthread_rwlock_wrlock(&device->owner->sharing) : 0);
}

void remote_share(const remote *device) {
    must_succeed(
        is_shared(device) && !device->is_held ? pthread_rwlock_rdlock(&device->owner->sharing) : 0);
}

void remote_release(const remote *device) {
    must_succeed(
        is_shared(device) && !device->is_held ? pthread_rwlock_unlock(&device->owner->sharing) : 0);
}

static bool make_ready(steps_reply *reply, const remote *device, queue *line) {
    char *description = NULL;
    size_t size;
    reason why;
    const bool ready =
        !is_stopped(device) &&
        (line->worker.id != 0 || target_start(device->owner, &line->worker, &description, &size,
                                              device->stop, &why) == TARGET_READY);
    free(description);
    *reply = (steps_reply){.status = STEPS_STOPPED, .text = "interrupted"};
    if (!ready && !is_stopped(device)) {
        *reply = (steps_reply){.status = STEPS_IMPOSSIBLE};
        text_append(reply->text, sizeof reply->text, "the device is lost: %s", why.text);
    }
    return ready;
}

/* Sends at once, so that the worker never waits for work, and then waits its turn to read. The
 * request that is being served takes the blame for a lost worker. Those behind it return false, to
 * be sent again. The queue's mutex is held. */
static bool take_turn(steps_reply *reply, const remote *device, queue *line, const step *steps,
                      size_t count) {
    const target *subject = device->owner;
    const time_limit limit = {subject->timeout, device->stop};
    const worker_request request = {device->channel, subject->windows[device->channel].bytes,
                                    count};
    const uint64_t losses = line->losses;
    const uint64_t ticket = line->issued++;
    const time_limit in_line = {limit.seconds * (double)(line->issued - line->serving), limit.stop};
    const steps_status sent = process_send(&line->worker, &request, steps, in_line);
    while (line->losses == losses && line->serving != ticket) {
        must_succeed(pthread_cond_wait(&line->called[ticket % WORKER_MOST_CHANNELS], &line->mutex));
    }
    if (line->losses != losses) {
        return false;
    }
    must_succeed(pthread_mutex_unlock(&line->mutex));
    *reply = process_receive(&line->worker, sent, limit);
    must_succeed(pthread_mutex_lock(&line->mutex));
    const bool is_lost = process_end_if_lost(&line->worker, reply, limit);
    line->losses += is_lost;
    do {
        must_succeed(pthread_cond_broadcast(&line->called[++line->serving % WORKER_MOST_CHANNELS]));
    } while (is_lost && line->serving < line->issued);
    return true;
}

steps_reply remote_run(const remote *device, const step *steps, size_t count) {
    target *subject = device->owner;
    steps_reply reply = {.status = STEPS_STOPPED, .text = "interrupted"};
    if (subject->local != NULL) {
        unsigned char *memory = subject->windows[device->channel].memory;
        return is_stopped(device) ? reply : interpreter_run(subject->local, memory, steps, count);
    }
    queue *line = &subject->queues[is_shared(device) ? 0 : device->channel];
    must_succeed(pthread_mutex_lock(&line->mutex));
    while (make_ready(&reply, device, line) && !take_turn(&reply, device, line, steps, count)) {
    }
    must_succeed(pthread_mutex_unlock(&line->mutex));
    return reply;
}

bool remote_distrust(const remote *device) {
    /* A GPU kernel cannot reach its process's memory, and its worker is slow to replace. */
    if (!is_shared(device)) {
        process_end(&device->owner->queues[device->channel].worker);
    }
    return !is_shared(device) && device->owner->local == NULL;
}
