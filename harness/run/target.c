#include "harness/run/target.h"

#include "harness/base/text.h"
#include "harness/run/target_parts.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static target *target_create(reason *why) {
    target *subject = calloc(1, sizeof *subject);
    if (subject == NULL) {
        reason_write(why, "out of memory");
        return NULL;
    }
    subject->sharing = (pthread_rwlock_t)PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
    bool created = true;
    for (size_t channel = 0; channel < WORKER_MOST_CHANNELS; channel++) {
        subject->queues[channel] = (queue){.mutex = PTHREAD_MUTEX_INITIALIZER};
        for (size_t i = 0; i < WORKER_MOST_CHANNELS; i++) {
            subject->queues[channel].called[i] = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
        }
        created = window_create(&subject->windows[channel]) && created;
    }
    if (!created) {
        reason_write(why, "memory cannot be shared with a worker: %s", strerror(errno));
        target_close(subject);
        return NULL;
    }
    return subject;
}

void target_close(target *subject) {
    if (subject == NULL) {
        return;
    }
    for (size_t channel = 0; channel < WORKER_MOST_CHANNELS; channel++) {
        process_end(&subject->queues[channel].worker);
        window_destroy(&subject->windows[channel]);
    }
    if (subject->local != NULL) {
        interpreter_release(subject->local);
    }
    free(subject->local);
    description_free(&subject->described);
    free(subject);
}

/* Takes over `description`, and `subject` unless that becomes *opened. */
static target_status finish_opening(target **opened, target *subject, target_status status,
                                    char *description, size_t size, reason *why) {
    if (status != TARGET_INVALID &&
        !description_read(&subject->described, description, size, why)) {
        status = TARGET_INVALID;
    }
    free(description);
    if (status == TARGET_INVALID) {
        target_close(subject);
        subject = NULL;
    }
    *opened = subject;
    return status;
}

target_status target_start(target *subject, process *worker, char **description, size_t *size,
                           const atomic_bool *stop, reason *why) {
    /* Opening a GPU can take far longer than any launch. */
    const double least_seconds = 60;
    const time_limit limit = {subject->timeout > least_seconds ? subject->timeout : least_seconds,
                              stop};
    return process_start(worker, description, size, &subject->order, subject->windows,
                         WORKER_MOST_CHANNELS, limit, why);
}

/* Takes over `path`, which is absolute. */
static target_status open_file(target **opened, char *path, const target_request *request,
                               reason *why) {
    target *subject = target_create(why);
    if (subject == NULL) {
        free(path);
        return TARGET_INVALID;
    }
    subject->described.path = path;
    subject->timeout = request->timeout;
    subject->order.device = request->device;
    text_append(subject->order.path, sizeof subject->order.path, "%s", path);
    char *description;
    size_t size;
    const target_status status =
        target_start(subject, &subject->queues[0].worker, &description, &size, NULL, why);
    return finish_opening(opened, subject, status, description, size, why);
}

static target_status open_backend(target **opened, const char *backend,
                                  const target_request *request, reason *why) {
    char *path = loader_find_module(backend, request->faulty);
    if (path == NULL) {
        reason_write(why, "this rowcert was built without %s for %s",
                     request->faulty ? "faulty kernels" : "a back end", backend);
        return TARGET_ABSENT;
    }
    const target_status status = open_file(opened, path, request, why);
    if (status != TARGET_READY) {
        reason_write(why, "%s back end: %s", backend, why->text);
    }
    /* Our own module fails to load when its vendor's libraries are missing. */
    return status == TARGET_READY ? status : TARGET_ABSENT;
}

static target_status open_plugin(target **opened, const target_request *request, reason *why) {
    char *path = realpath(request->plugin, NULL);
    target_status status = TARGET_INVALID;
    if (path == NULL) {
        reason_write(why, "%s", strerror(errno));
    } else {
        status = open_file(opened, path, request, why);
    }
    if (*opened != NULL && request->backend != NULL &&
        strcmp(request->backend, (*opened)->described.backend) != 0) {
        reason_write(why, "it is built for %s, not %s", (*opened)->described.backend,
                     request->backend);
        target_close(*opened);
        *opened = NULL;
        status = TARGET_INVALID;
    }
    if (status != TARGET_READY) {
        reason_write(why, "plugin %s: %s", request->plugin, why->text);
    }
    return status;
}

/* The CPU executor stands in only where there is no card, never for one that cannot be used. */
static target_status open_preferred(target **opened, const target_request *request, reason *why) {
    static const char *const cards[] = {"cuda", "hip"};
    reason passed_over = {""};
    for (size_t i = 0; i < sizeof cards / sizeof *cards; i++) {
        const target_status status = open_backend(opened, cards[i], request, why);
        if (status == TARGET_READY ||
            (*opened != NULL && strstr(why->text, "no device:") == NULL)) {
            return status;
        }
        text_append(passed_over.text, sizeof passed_over.text, "%s%s", i > 0 ? "; " : "",
                    why->text);
        target_close(*opened);
        *opened = NULL;
    }
    const target_status status = open_backend(opened, "sim32", request, why);
    if (status == TARGET_READY) {
        *why = passed_over;
    }
    return status;
}

target_status target_open(target **opened, const target_request *request, reason *why) {
    *opened = NULL;
    if (request->plugin != NULL) {
        return open_plugin(opened, request, why);
    }
    if (request->backend != NULL && text_find(target_backends, request->backend) < 0) {
        reason_write(why, "--backend takes cuda|hip|sim32|sim64, not '%s'", request->backend);
        return TARGET_INVALID;
    }
    if (request->backend != NULL) {
        return open_backend(opened, request->backend, request, why);
    }
    return open_preferred(opened, request, why);
}

target_status target_adopt(target **opened, const rowcert_plugin *plugin, reason *why) {
    *opened = NULL;
    target *subject = target_create(why);
    if (subject == NULL) {
        return TARGET_INVALID;
    }
    char *description = NULL;
    size_t size = 0;
    target_status status = TARGET_INVALID;
    subject->local = calloc(1, sizeof *subject->local);
    reason_write(why, "out of memory");
    if (subject->local != NULL) {
        status = loader_adopt(&subject->local->loaded, plugin, 0, why);
    }
    if (status != TARGET_INVALID &&
        !description_write(&description, &size, plugin, subject->local->loaded.device,
                           &subject->local->loaded.info)) {
        status = TARGET_INVALID;
    }
    return finish_opening(opened, subject, status, description, size, why);
}

const target_description *target_describe(const target *subject) {
    return &subject->described;
}
