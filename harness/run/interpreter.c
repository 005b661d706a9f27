#include "harness/run/interpreter.h"

#include <omp.h>

static unsigned char *address(const interpreter *self, place where) {
    return where.present ? self->buffers[where.buffer].memory + where.offset : NULL;
}

static const char *release(interpreter *self, uint32_t buffer) {
    void *memory = self->buffers[buffer].memory;
    self->buffers[buffer].memory = NULL;
    self->buffers[buffer].bytes = 0;
    return memory != NULL ? self->loaded.device->release(memory) : NULL;
}

static const char *reserve(interpreter *self, const step *now) {
    const uint64_t held = self->buffers[now->to.buffer].bytes;
    if (now->kind == STEP_RESERVE ? held >= now->bytes : held == now->bytes) {
        return NULL;
    }
    const char *error = release(self, now->to.buffer);
    void *memory = NULL;
    if (error == NULL && now->bytes > 0) {
        error = self->loaded.device->allocate(&memory, now->bytes);
    }
    if (error == NULL) {
        self->buffers[now->to.buffer].memory = memory;
        self->buffers[now->to.buffer].bytes = now->bytes;
    }
    return error;
}

/* The tensors have no memory until the kernel is launched. */
static const rowcert_call *call_of(plugin_call *made, const interpreter *self, const step *now) {
    void *addresses[BUFFER_COUNT] = {0};
    for (size_t i = 0; now->kind == STEP_LAUNCH && i < BUFFER_COUNT; i++) {
        addresses[i] = address(self, now->call.tensors[i].at);
    }
    call_make(made, &now->call, addresses, self->loaded.plugin->kernels[now->kernel].context);
    return &made->call;
}

static const char *start_timer(interpreter *self) {
    const rowcert_device *device = self->loaded.device;
    if (device->timer_start != NULL && device->timer_stop != NULL) {
        return device->timer_start();
    }
    const char *error = device->wait();
    self->timer_started = omp_get_wtime();
    return error;
}

static const char *stop_timer(const interpreter *self, double *seconds) {
    const rowcert_device *device = self->loaded.device;
    if (device->timer_start != NULL && device->timer_stop != NULL) {
        return device->timer_stop(seconds);
    }
    const char *error = device->wait();
    *seconds = omp_get_wtime() - self->timer_started;
    return error;
}

/* Returns the plugin's message, having set what it would mean in `reply`. */
static const char *carry_out(steps_reply *reply, interpreter *self, unsigned char *window,
                             const step *now) {
    const rowcert_device *device = self->loaded.device;
    const rowcert_kernel *kernel = &self->loaded.plugin->kernels[now->kernel];
    plugin_call made;
    reply->status = STEPS_DEVICE_ERROR;
    switch (now->kind) {
    case STEP_RESERVE:
    case STEP_RESERVE_EXACTLY:
        reply->status = STEPS_NO_MEMORY;
        return reserve(self, now);
    case STEP_UPLOAD:
        return device->upload(address(self, now->to), window + now->window_offset, now->bytes);
    case STEP_DOWNLOAD:
        return device->download(window + now->window_offset, address(self, now->from), now->bytes);
    case STEP_ASK_SCRATCH:
        reply->bytes =
            kernel->scratch_bytes != NULL ? kernel->scratch_bytes(call_of(&made, self, now)) : 0;
        return NULL;
    case STEP_SCHEDULE:
        if (device->schedule != NULL) {
            device->schedule(now->order);
        }
        return NULL;
    case STEP_LAUNCH:
        reply->status = STEPS_REFUSED;
        return kernel->launch(call_of(&made, self, now));
    case STEP_WAIT:
        return device->wait();
    case STEP_MARK:
        window[now->window_offset] = 1;
        return NULL;
    case STEP_STREAM:
        reply->status = STEPS_REFUSED;
        return device->stream == NULL
                   ? "the device has no plain copy"
                   : device->stream(address(self, now->to), address(self, now->from), now->bytes);
    case STEP_TIMER_START:
        return start_timer(self);
    case STEP_TIMER_STOP:
        return stop_timer(self, &reply->seconds);
    }
    return "unknown step";
}

steps_reply interpreter_run(interpreter *self, unsigned char *window, const step *steps,
                            size_t count) {
    steps_reply reply = {0};
    for (size_t i = 0; i < count; i++) {
        const bool is_copy = steps[i].kind == STEP_UPLOAD || steps[i].kind == STEP_DOWNLOAD;
        const char *error =
            is_copy && steps[i].bytes == 0 ? NULL : carry_out(&reply, self, window, &steps[i]);
        if (error == NULL) {
            continue;
        }
        snprintf(reply.text, sizeof reply.text, "%s", error);
        /* A launch that fails halfway may leave work running, or an error for the next to find. */
        if (reply.status == STEPS_REFUSED && self->loaded.device->wait() != NULL) {
            reply.status = STEPS_DEVICE_ERROR;
        }
        return reply;
    }
    reply.status = STEPS_DONE;
    return reply;
}

void interpreter_release(interpreter *self) {
    for (uint32_t buffer = 0; buffer < BUFFER_COUNT; buffer++) {
        (void)release(self, buffer); /* nothing is left to do about a failure */
    }
}
