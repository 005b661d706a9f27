/* Carries out steps with a plugin that is loaded in this process. */
#ifndef HARNESS_RUN_EXECUTOR_H
#define HARNESS_RUN_EXECUTOR_H

#include "harness/run/loader.h"
#include "harness/run/step.h"

typedef struct {
    loaded_plugin loaded;
    struct {
        unsigned char *memory;
        uint64_t bytes;
    } buffers[BUFFER_COUNT];
    double timer_started;
} executor;

/* Stops at the first step that fails. */
steps_reply executor_run(executor *self, unsigned char *window, const step *steps, size_t count);

void executor_release(executor *self);

#endif
