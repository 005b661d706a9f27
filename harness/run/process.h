/* A worker as rowcert sees it: started, spoken to within a time limit, and ended. */
#ifndef HARNESS_RUN_PROCESS_H
#define HARNESS_RUN_PROCESS_H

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
} patience;

/* Starts a worker that shares `windows`. If the plugin loaded, *description is its description, to
 * be freed. Unless the result is TARGET_READY, the worker has ended. */
target_status process_start(process *worker, char **description, size_t *description_bytes,
                            const worker_order *order, const window *windows, size_t window_count,
                            patience limit, reason *why);

/* Ends the worker if it dies, hangs, or leaves its device in doubt. */
steps_reply process_run(process *worker, const worker_request *request, const step *steps,
                        patience limit);

/* Lets the worker leave by itself, so that tools which watch it can finish. */
void process_end(process *worker);

#endif
