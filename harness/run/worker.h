/* The process in which a plugin's code runs, and what it and rowcert say to each other.
 *
 *   rowcert: worker_order                       worker: worker_greeting, then the description
 *   rowcert: worker_request, then its steps     worker: steps_reply                (repeated)
 */
#pragma once

#include "harness/run/description.h"
#include "harness/run/step.h"

#include <limits.h>

/* Started with this argument alone, the rowcert program is a worker. */
#define WORKER_ARGUMENT "--worker"

/* The worker finds its socket here, and the window of each channel in the files that follow. */
enum { WORKER_SOCKET = 3, WORKER_FIRST_WINDOW, WORKER_MOST_CHANNELS = 64 };

typedef struct {
    char path[PATH_MAX];
    int device;
} worker_order;

typedef struct {
    target_status status;
    reason why;
    uint64_t description_bytes;
} worker_greeting;

typedef struct {
    uint64_t channel, window_bytes, step_count;
} worker_request;

int worker_main(void);
