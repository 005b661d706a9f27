#include "harness/run/worker.h"

#include "harness/run/interpreter.h"
#include "harness/run/window.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

/* Ends the worker and all that it started once rowcert is gone, even while a kernel hangs. */
static void *watch(void *unused) {
    (void)unused;
    struct pollfd link = {.fd = WORKER_SOCKET}; /* a hang-up is reported without being asked for */
    while (poll(&link, 1, -1) < 0 && errno == EINTR) {
    }
    kill(-getpid(), SIGKILL);
    return NULL;
}

static bool receive(FILE *link, void *bytes, size_t size) {
    return size == 0 || fread(bytes, size, 1, link) == 1;
}

static bool reply_with(FILE *link, const void *bytes, size_t size) {
    return (size == 0 || fwrite(bytes, size, 1, link) == 1) && fflush(link) == 0;
}

static bool greet(interpreter *self, FILE *in, FILE *out) {
    worker_order order;
    if (!receive(in, &order, sizeof order)) {
        return false;
    }
    worker_greeting greeting = {0};
    greeting.status = loader_open(&self->loaded, order.path, order.device, &greeting.why);
    char *description = NULL;
    size_t size = 0;
    const bool described = greeting.status == TARGET_INVALID ||
                           description_write(&description, &size, self->loaded.plugin,
                                             self->loaded.device, &self->loaded.info);
    greeting.description_bytes = size;
    const bool sent = described && reply_with(out, &greeting, sizeof greeting) &&
                      reply_with(out, description, size);
    free(description);
    return sent && greeting.status == TARGET_READY;
}

/* Maps a window at its present size. Pinning only makes copies quicker, so it may fail. */
static bool follow(window *shared, bool *pinned, size_t bytes, const rowcert_device *device) {
    if (bytes == shared->bytes) {
        return true;
    }
    if (*pinned && device->unpin(shared->memory) != NULL) {
        return false;
    }
    const bool mapped = window_map(shared, bytes);
    *pinned = mapped && device->pin != NULL && device->unpin != NULL &&
              device->pin(shared->memory, bytes) == NULL;
    return mapped;
}

static void serve(interpreter *self, FILE *in, FILE *out) {
    window windows[WORKER_MOST_CHANNELS] = {0};
    bool pinned[WORKER_MOST_CHANNELS] = {0};
    worker_request request;
    bool serving = true;
    while (serving && receive(in, &request, sizeof request) &&
           request.channel < WORKER_MOST_CHANNELS) {
        window *shared = &windows[request.channel];
        shared->file = WORKER_FIRST_WINDOW + (int)request.channel;
        step *steps = calloc(request.step_count + 1, sizeof *steps);
        serving = steps != NULL && receive(in, steps, request.step_count * sizeof *steps);
        steps_reply reply = {.status = STEPS_IMPOSSIBLE, .text = "the worker is out of memory"};
        if (serving &&
            follow(shared, &pinned[request.channel], request.window_bytes, self->loaded.device)) {
            reply = interpreter_run(self, shared->memory, steps, request.step_count);
        }
        (void)fflush(stdout); /* what a kernel printed must not wait for a crash */
        serving = reply_with(out, &reply, sizeof reply) && serving;
        free(steps);
    }
}

int worker_main(void) {
    /* Crashes are results here, and a run may have hundreds: leave no core files. */
    const struct rlimit no_core = {0, 0};
    static interpreter self;
    static char requests[1 << 16]; /* so that one read takes all that are waiting */
    pthread_t watcher;
    FILE *in = fdopen(WORKER_SOCKET, "r");
    FILE *out = fdopen(fcntl(WORKER_SOCKET, F_DUPFD_CLOEXEC, 0), "w");
    if (in == NULL || out == NULL || setvbuf(in, requests, _IOFBF, sizeof requests) != 0 ||
        fcntl(WORKER_SOCKET, F_SETFD, FD_CLOEXEC) != 0 || getpgrp() != getpid() ||
        setrlimit(RLIMIT_CORE, &no_core) != 0 || signal(SIGTTOU, SIG_IGN) == SIG_ERR ||
        signal(SIGPIPE, SIG_IGN) == SIG_ERR || pthread_create(&watcher, NULL, watch, NULL) != 0) {
        fputs("rowcert: " WORKER_ARGUMENT " is for rowcert's own use\n", stderr);
        return 2;
    }
    if (greet(&self, in, out)) {
        serve(&self, in, out);
        interpreter_release(&self);
    }
    return 0;
}
