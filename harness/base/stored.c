#include "harness/base/stored.h"

#include <errno.h>

/* Some editors put a byte order mark before UTF-8, and Jansson refuses it. */
static void skip_mark(FILE *stream) {
    for (const char *mark = "\xef\xbb\xbf"; *mark; mark++) {
        int next = fgetc(stream);
        if (next != (unsigned char)*mark) {
            ungetc(next, stream);
            return;
        }
    }
}

static bool version_check(const json_t *stored, const char *path, const char *kind, int newest,
                          reason *why) {
    json_int_t version = field_count(stored, "format_version");
    if (version < 1) {
        return reason_set(why, "%s is not a %s: it lacks \"format_version\": %d", path, kind,
                          newest);
    }
    return version <= newest ||
           reason_set(why,
                      "%s is a %s of format version %lld, and this rowcert reads up to %d: "
                      "use a newer rowcert",
                      path, kind, version, newest);
}

const char *stored_error(const json_error_t *error) {
    return errno == ENOMEM ? "out of memory" : error->text;
}

json_t *stored_load(const char *path, const char *kind, int newest, reason *why) {
    FILE *stream = fopen(path, "re");
    if (!stream) {
        reason_write(why, "cannot read the %s %s: %s", kind, path, strerror(errno));
        return NULL;
    }
    skip_mark(stream);
    json_error_t error;
    errno = 0;
    json_t *stored = json_loadf(stream, JSON_REJECT_DUPLICATES, &error);
    if (!stored && (ferror(stream) || errno == ENOMEM)) {
        reason_write(why, "cannot read the %s %s: %s", kind, path, strerror(errno));
    } else if (!stored) {
        reason_write(why, "%s:%d: a %s must be JSON, in UTF-8: %s", path, error.line, kind,
                     error.text);
    }
    fclose(stream);
    return kept_if(stored && version_check(stored, path, kind, newest, why), stored);
}
