#include "harness/files/scratch.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

FILE *scratch_open(reason *why) {
    const char *folder = getenv("TMPDIR");
    folder = folder != NULL && folder[0] != '\0' ? folder : P_tmpdir;
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%s/rowcert-XXXXXX", folder);
    const int descriptor = mkstemp(path);
    FILE *file = descriptor >= 0 && unlink(path) == 0 ? fdopen(descriptor, "w+") : NULL;
    if (file == NULL) {
        reason_write(why, "cannot make a temporary file in %s: %s", folder, strerror(errno));
        if (descriptor >= 0) {
            (void)close(descriptor);
        }
    }
    return file;
}

bool scratch_flush(FILE *file, reason *why) {
    return (fflush(file) == 0 && !ferror(file)) ||
           reason_set(why, "cannot write a temporary file: %s", strerror(errno));
}
