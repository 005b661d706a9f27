/* report.json, laid out so that `diff` and `grep` work on it without its tripling in size. */
#include "harness/report/render.h"

/* report, kernels, kernel, cases. Fifteen digits print a rounded figure without a tail. */
enum { INDENTED_LEVELS = 4, FLAGS = JSON_COMPACT | JSON_ENCODE_ANY | JSON_REAL_PRECISION(15) };

static bool dump(FILE *stream, json_t *value, int level);

static bool dump_member(FILE *stream, bool first, const char *key, json_t *value, int level) {
    fprintf(stream, "%s\n%*s", first ? "" : ",", level, "");
    if (key) {
        json_t *name = json_string(key);
        bool written = name && json_dumpf(name, stream, FLAGS) == 0;
        json_decref(name);
        if (!written) {
            return false;
        }
        fputs(": ", stream);
    }
    return dump(stream, value, level);
}

static bool dump(FILE *stream, json_t *value, int level) {
    bool is_object = json_object_size(value) > 0;
    if (level == INDENTED_LEVELS || !(is_object || json_is_object(json_array_get(value, 0)))) {
        return json_dumpf(value, stream, FLAGS) == 0;
    }
    fputc(is_object ? '{' : '[', stream);
    bool written = true, first = true;
    const char *key;
    json_t *member;
    json_object_foreach(value, key, member) {
        written = written && dump_member(stream, first, key, member, level + 1);
        first = false;
    }
    for (size_t i = 0; written && i < json_array_size(value); i++) {
        written = dump_member(stream, i == 0, NULL, json_array_get(value, i), level + 1);
    }
    fprintf(stream, "\n%*s%c", level, "", is_object ? '}' : ']');
    return written;
}

bool render_json(FILE *stream, const json_t *report) {
    bool written = dump(stream, (json_t *)report, 0);
    fputc('\n', stream);
    return written || ferror(stream);
}
