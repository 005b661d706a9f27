/* A worker as rowcert sees it: started, spoken to within a time limit, and ended. */
#pragma once

#include "harness/run/window.h"
#include "harness/run/worker.h"

#include <stdatomic.h>
#include <sys/types.h>

typedef struct {
    pid_t id; /* 0: not running */
    int socket;
} process;

typedef struct {
    double seconds;
    const atomic_bool *stop; /* may be NULL */
} time_limit;

/* Starts a worker that shares `windows`. If the plugin loaded, *description is its description, to
 * be freed. Unless the result is TARGET_READY, the worker has ended. */
target_status process_start(process *worker, char **description, size_t *description_bytes,
                            const worker_order *order, const window *windows, size_t window_count,
                            time_limit limit, reason *why);

/* Several requests may be under way. The worker answers them in order. */
steps_status process_send(const process *worker, const worker_request *request, const step *steps,
                          time_limit limit);

/* `sent` is how sending went. With no answer, the worker is killed and `text` is empty. */
steps_reply process_receive(const process *worker, steps_status sent, time_limit limit);

/* Ends the worker if the reply means that it died, hung, or left its device in doubt, and then
 * puts the cause into the reply. False if it can go on. */
bool process_end_if_lost(process *worker, steps_reply *reply, time_limit limit);

/* Lets the worker leave by itself, so that tools which watch it can finish. */
void process_end(process *worker);
