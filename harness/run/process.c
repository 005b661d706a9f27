#include "harness/run/process.h"

#include <errno.h>
#include <fcntl.h>
#include <omp.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { POLL_MILLISECONDS = 50, LARGEST_DESCRIPTION = 1 << 28 };
static const double SECONDS_TO_LEAVE = 5;

typedef struct {
    double deadline;
    const atomic_bool *stop;
} limit_of_wait;

static bool has_ended(const process *worker) {
    siginfo_t info = {0};
    return waitid(P_PID, (id_t)worker->id, &info, WEXITED | WNOHANG | WNOWAIT) != 0 ||
           info.si_pid != 0;
}

/* Moves all the bytes one way, `direction` being POLLIN or POLLOUT. */
static steps_status transfer(const process *worker, short direction, void *bytes, size_t size,
                             limit_of_wait limit) {
    for (char *next = bytes; size > 0;) {
        const ssize_t moved = direction == POLLIN
                                  ? recv(worker->socket, next, size, MSG_DONTWAIT)
                                  : send(worker->socket, next, size, MSG_DONTWAIT | MSG_NOSIGNAL);
        if (moved > 0) {
            next += moved;
            size -= (size_t)moved;
            continue;
        }
        if (moved == 0 || (errno != EAGAIN && errno != EINTR)) {
            return STEPS_CRASHED;
        }
        if (limit.stop != NULL && *limit.stop) {
            return STEPS_STOPPED;
        }
        if (omp_get_wtime() > limit.deadline) {
            return STEPS_TIMED_OUT;
        }
        struct pollfd link = {.fd = worker->socket, .events = direction};
        /* A child of the kernel's may hold the socket open after the worker has died. */
        if (poll(&link, 1, POLL_MILLISECONDS) == 0 && has_ended(worker) && poll(&link, 1, 0) == 0) {
            return STEPS_CRASHED;
        }
    }
    return STEPS_DONE;
}

/* Gives the worker `seconds` to end, kills its whole group, and returns its wait status. */
static int reap(process *worker, double seconds) {
    const double deadline = omp_get_wtime() + seconds;
    while (!has_ended(worker) && omp_get_wtime() < deadline) {
        usleep(1000);
    }
    kill(-worker->id, SIGKILL);
    kill(worker->id, SIGKILL);
    int status = 0;
    while (waitpid(worker->id, &status, 0) < 0 && errno == EINTR) {
    }
    close(worker->socket);
    *worker = (process){0};
    return status;
}

/* Ends a worker that stopped answering, and says how that came about. */
static steps_reply give_up(process *worker, steps_status status, time_limit limit) {
    steps_reply reply = {.status = status, .text = "interrupted"};
    const int end = reap(worker, status == STEPS_CRASHED ? SECONDS_TO_LEAVE : 0);
    if (status == STEPS_TIMED_OUT) {
        snprintf(reply.text, sizeof reply.text, "it did not finish in %g s", limit.seconds);
    } else if (status == STEPS_CRASHED && WIFSIGNALED(end)) {
        snprintf(reply.text, sizeof reply.text, "its process died of signal %d (%s)", WTERMSIG(end),
                 strsignal(WTERMSIG(end)));
    } else if (status == STEPS_CRASHED) {
        snprintf(reply.text, sizeof reply.text, "its process called exit(%d)", WEXITSTATUS(end));
    }
    return reply;
}

/* Puts files[i] at WORKER_SOCKET + i. Each goes by way of a number above all that are involved, so
 * that none is overwritten before it has moved. */
static int arrange_files(posix_spawn_file_actions_t *actions, const int *files, int count) {
    int above = WORKER_SOCKET + count;
    for (int i = 0; i < count; i++) {
        above = files[i] >= above ? files[i] + 1 : above;
    }
    int error = 0;
    for (int i = 0; i < count && error == 0; i++) {
        error = posix_spawn_file_actions_adddup2(actions, files[i], above + i);
    }
    for (int i = 0; i < count && error == 0; i++) {
        error = posix_spawn_file_actions_adddup2(actions, above + i, WORKER_SOCKET + i);
        error = error != 0 ? error : posix_spawn_file_actions_addclose(actions, above + i);
    }
    /* What a kernel prints must stay out of the report. */
    return error != 0 ? error
                      : posix_spawn_file_actions_adddup2(actions, STDERR_FILENO, STDOUT_FILENO);
}

/* The worker leads a process group of its own, which keeps Ctrl-C from looking like a crash. */
static int spawn(pid_t *id, const int *files, int count) {
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    int error = posix_spawn_file_actions_init(&actions);
    if (error != 0) {
        return error;
    }
    error = posix_spawnattr_init(&attributes);
    if (error == 0) {
        char *program = realpath("/proc/self/exe", NULL);
        char *const arguments[] = {program, WORKER_ARGUMENT, NULL};
        error = program == NULL ? errno : arrange_files(&actions, files, count);
        error = error != 0 ? error : posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
        if (error == 0 && program != NULL) {
            error = posix_spawn(id, program, &actions, &attributes, arguments, environ);
        }
        free(program);
        posix_spawnattr_destroy(&attributes);
    }
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

static bool launch(process *worker, const window *windows, size_t window_count, reason *why) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
        return reason_set(why, "a worker cannot be started: %s", strerror(errno));
    }
    int files[1 + WORKER_MOST_CHANNELS] = {ends[1]};
    for (size_t i = 0; i < window_count; i++) {
        files[1 + i] = windows[i].file;
    }
    const int error = spawn(&worker->id, files, 1 + (int)window_count);
    close(ends[1]);
    worker->socket = ends[0];
    if (error != 0) {
        close(ends[0]);
        *worker = (process){0};
    }
    return error == 0 || reason_set(why, "a worker cannot be started: %s", strerror(error));
}

target_status process_start(process *worker, char **description, size_t *description_bytes,
                            const worker_order *order, const window *windows, size_t window_count,
                            time_limit limit, reason *why) {
    *description = NULL;
    if (!launch(worker, windows, window_count, why)) {
        return TARGET_INVALID;
    }
    const limit_of_wait wait = {omp_get_wtime() + limit.seconds, limit.stop};
    worker_greeting greeting = {0};
    steps_status status = transfer(worker, POLLOUT, (void *)order, sizeof *order, wait);
    if (status == STEPS_DONE) {
        status = transfer(worker, POLLIN, &greeting, sizeof greeting, wait);
    }
    *description_bytes = greeting.description_bytes;
    if (status == STEPS_DONE && greeting.status != TARGET_INVALID) {
        *description = *description_bytes < LARGEST_DESCRIPTION ? malloc(*description_bytes) : NULL;
        status = *description == NULL
                     ? STEPS_CRASHED
                     : transfer(worker, POLLIN, *description, *description_bytes, wait);
    }
    if (status != STEPS_DONE) {
        reason_write(why, "while it was being loaded, %s", give_up(worker, status, limit).text);
        free(*description);
        *description = NULL;
        return TARGET_INVALID;
    }
    if (greeting.status != TARGET_READY) {
        reason_write(why, "%.*s", (int)sizeof greeting.why.text - 1, greeting.why.text);
        process_end(worker);
    }
    return greeting.status;
}

steps_status process_send(const process *worker, const worker_request *request, const step *steps,
                          time_limit limit) {
    const limit_of_wait wait = {omp_get_wtime() + limit.seconds, limit.stop};
    const steps_status status = transfer(worker, POLLOUT, (void *)request, sizeof *request, wait);
    return status == STEPS_DONE
               ? transfer(worker, POLLOUT, (void *)steps, request->step_count * sizeof *steps, wait)
               : status;
}

steps_reply process_receive(const process *worker, steps_status sent, time_limit limit) {
    const limit_of_wait wait = {omp_get_wtime() + limit.seconds, limit.stop};
    steps_reply reply = {0};
    steps_status status = sent;
    if (status == STEPS_DONE) {
        status = transfer(worker, POLLIN, &reply, sizeof reply, wait);
    }
    if (status == STEPS_DONE && (unsigned)reply.status > STEPS_IMPOSSIBLE) {
        status = STEPS_CRASHED;
    }
    if (status == STEPS_TIMED_OUT || status == STEPS_STOPPED) {
        kill(worker->id, SIGKILL); /* which frees a thread that is waiting to send */
    }
    reply.text[sizeof reply.text - 1] = '\0';
    return status == STEPS_DONE ? reply : (steps_reply){.status = status};
}

bool process_end_if_lost(process *worker, steps_reply *reply, time_limit limit) {
    switch (reply->status) {
    case STEPS_CRASHED:
    case STEPS_TIMED_OUT:
    case STEPS_STOPPED:
        *reply = give_up(worker, reply->status, limit);
        return true;
    case STEPS_DEVICE_ERROR:
        reap(worker, 0); /* on a GPU most errors outlast the launch, and only a new process helps */
        return true;
    default:
        return false;
    }
}

void process_end(process *worker) {
    if (worker->id != 0) {
        shutdown(worker->socket, SHUT_WR);
        reap(worker, SECONDS_TO_LEAVE);
    }
}
