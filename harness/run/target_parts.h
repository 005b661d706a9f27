/* The inside of a target, for target.c, which opens it, and remote.c, which uses it. */
#pragma once

#include "harness/run/interpreter.h"
#include "harness/run/process.h"

#include <pthread.h>

/* A worker, and the requests that wait for its answers. */
typedef struct {
    process worker;
    pthread_mutex_t mutex;
    pthread_cond_t called[WORKER_MOST_CHANNELS]; /* for the holder of ticket t, t modulo that */
    uint64_t issued, serving;                    /* tickets */
    uint64_t losses; /* of workers; each voids the tickets that are out */
} queue;

struct target {
    target_description described;
    worker_order order;
    double timeout;
    interpreter *local; /* if the plugin lives in this process */
    window windows[WORKER_MOST_CHANNELS];
    /* A CPU has a worker for each channel. The channels share a GPU's one worker. */
    queue queues[WORKER_MOST_CHANNELS];
    pthread_rwlock_t sharing;
};

/* process_start() for this target's plugin. */
target_status target_start(struct target *subject, process *worker, char **description,
                           size_t *size, const atomic_bool *stop, reason *why);
