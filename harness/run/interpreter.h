/* Carries out steps with a plugin that is loaded in this process. */
#pragma once

#include "harness/run/loader.h"
#include "harness/run/step.h"

typedef struct {
    loaded_plugin loaded;
    struct {
        unsigned char *memory;
        uint64_t bytes;
    } buffers[BUFFER_COUNT];
    double timer_started;
} interpreter;

/* Stops at the first step that fails. */
steps_reply interpreter_run(interpreter *self, unsigned char *window, const step *steps,
                            size_t count);

void interpreter_release(interpreter *self);
