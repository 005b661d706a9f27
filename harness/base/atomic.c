#include "harness/base/atomic.h"

#include <errno.h>
#include <inttypes.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

/* Not mkstemp(), whose files only their owner can read: reports are there to be published. */
static char *temporary_beside(const char *path) {
    uint64_t token;
    if (getentropy(&token, sizeof token) != 0) {
        return NULL;
    }
    const char *slash = strrchr(path, '/');
    int folder = slash ? (int)(slash - path + 1) : 0;
    char *name;
    return asprintf(&name, "%.*s.rowcert-%016" PRIx64, folder, path, token) < 0 ? NULL : name;
}

static void release(atomic_file *file) {
    free(file->path);
    free(file->temporary);
    *file = (atomic_file){0};
}

static bool give_up(atomic_file *file, reason *why) {
    reason_write(why, "cannot write %s: %s", file->path, strerror(errno));
    atomic_discard(file);
    return false;
}

bool atomic_open(atomic_file *file, const char *path, reason *why) {
    *file = (atomic_file){0};
    /* A rename would put a plain file in the place of a device or a pipe. */
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode)) {
        return reason_set(why, "cannot write %s: it exists, and is not a regular file", path);
    }
    file->path = strdup(path);
    file->temporary = temporary_beside(path);
    if (file->path && file->temporary) {
        file->stream = fopen(file->temporary, "wxe");
    }
    if (!file->stream) {
        reason_write(why, "cannot write %s: %s", path, strerror(errno));
        release(file);
        return false;
    }
    return true;
}

bool atomic_flush(atomic_file *file, reason *why) {
    if (!file->stream) {
        return true;
    }
    if (fflush(file->stream) != 0 || ferror(file->stream) || fsync(fileno(file->stream)) != 0) {
        return give_up(file, why);
    }
    FILE *stream = file->stream;
    file->stream = NULL;
    return fclose(stream) == 0 || give_up(file, why);
}

bool atomic_commit(atomic_file *file, reason *why) {
    if (!atomic_flush(file, why)) {
        return false;
    }
    if (rename(file->temporary, file->path) != 0) {
        return give_up(file, why);
    }
    release(file);
    return true;
}

void atomic_discard(atomic_file *file) {
    if (file->stream) {
        (void)fclose(file->stream);
    }
    if (file->temporary) {
        (void)unlink(file->temporary);
    }
    release(file);
}

static bool make_folders(const char *path, reason *why) {
    char *prefix = strdup(path);
    if (!prefix) {
        return reason_no_memory(why);
    }
    bool made = true;
    for (size_t end = 1, length = strlen(path); made && end <= length; end++) {
        if (path[end] == '/' || path[end] == '\0') {
            prefix[end] = '\0';
            made = mkdir(prefix, 0777) == 0 || errno == EEXIST ||
                   reason_set(why, "cannot make the folder %s: %s", prefix, strerror(errno));
            prefix[end] = path[end];
        }
    }
    free(prefix);
    return made;
}

bool folder_prepare(const char *path, reason *why) {
    if (*path == '\0') {
        return reason_set(why, "the name of the folder is empty");
    }
    if (!make_folders(path, why)) {
        return false;
    }
    char *inside;
    if (asprintf(&inside, "%s/", path) < 0) {
        return reason_no_memory(why);
    }
    char *trial = temporary_beside(inside);
    FILE *stream = trial ? fopen(trial, "wxe") : NULL;
    bool writable = stream && fputc('\n', stream) != EOF && fflush(stream) == 0;
    if (!writable) {
        reason_write(why, "cannot write in %s: %s", path, strerror(errno));
    }
    if (stream) {
        (void)fclose(stream);
        (void)unlink(trial);
    }
    free(trial);
    free(inside);
    return writable;
}

bool paths_are_one_file(const char *left, const char *right) {
    struct stat one, other;
    return stat(left, &one) == 0 && stat(right, &other) == 0 && one.st_dev == other.st_dev &&
           one.st_ino == other.st_ino;
}
