#include "harness/files/folder.h"

#include "harness/base/atomic.h"
#include "harness/base/stored.h"
#include "harness/base/text.h"
#include "vectors/suite.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

bool folder_path(char path[PATH_MAX], const char *folder, const char *name, const char *extension,
                 reason *why) {
    path[0] = '\0';
    return text_append(path, PATH_MAX, "%s/%s%s", folder, name, extension) ||
           reason_set(why, "%.200s...: the path is too long", folder);
}

static bool copy_text(char *to, size_t size, const char *text) {
    to[0] = '\0';
    return text_append(to, size, "%s", text);
}

static bool is_listed(const operation *op, axis_id axis) {
    return axis == AXIS_PARTS || operation_has_axis(op, axis);
}

static bool read_case(listed_case *entry, json_t *object) {
    const char *id;
    const char *op;
    const char *format;
    const char *sha256;
    if (json_unpack(object, "{s:s, s:s, s:s, s:s}", "id", &id, "op", &op, "dtype", &format,
                    "sha256", &sha256) != 0 ||
        (entry->op = operation_find(op)) == NULL) {
        return false;
    }
    entry->spec = (case_spec){0};
    bool has_sizes = true;
    for (axis_id axis = 0; axis < AXIS_COUNT; axis++) {
        const json_t *size = json_object_get(object, axis_names[axis]);
        entry->spec.size[axis] = (size_t)json_integer_value(size);
        has_sizes =
            has_sizes &&
            (!is_listed(entry->op, axis) ||
             (json_is_integer(size) && json_integer_value(size) >= (axis == AXIS_KEY_HEADS)));
    }
    return has_sizes && strchr(id, '/') == NULL &&
           copy_text(entry->spec.id, sizeof entry->spec.id, id) &&
           copy_text(entry->sha256, sizeof entry->sha256, sha256) &&
           dtype_find(&entry->format, format);
}

static bool read_fields(listing *list, json_t *manifest, reason *why) {
    const char *suite;
    const char *digest;
    const char *declares;
    const char *case_glob;
    json_int_t seed;
    json_t *cases;
    json_error_t error;
    if (json_unpack_ex(manifest, &error, 0, "{s:s, s:I, s:s, s:s, s:s, s:o}", "suite", &suite,
                       "seed", &seed, "vectors_sha256", &digest, "declares", &declares,
                       "case_filter", &case_glob, "cases", &cases) != 0) {
        return reason_set(why, "%s", error.text);
    }
    list->suite = (suite_id)text_find(suite_names, suite);
    list->seed = (uint64_t)seed;
    list->count = json_array_size(cases);
    list->cases = calloc(list->count + 1, sizeof *list->cases);
    if (list->cases == NULL) {
        return reason_no_memory(why);
    }
    for (size_t i = 0; i < list->count; i++) {
        if (!read_case(&list->cases[i], json_array_get(cases, i))) {
            return reason_set(why, "case %zu is malformed, or needs a newer rowcert", i + 1);
        }
    }
    return (list->suite < SUITE_COUNT && seed >= 0 &&
            copy_text(list->vectors_sha256, sizeof list->vectors_sha256, digest) &&
            copy_text(list->declares, sizeof list->declares, declares) &&
            copy_text(list->case_glob, sizeof list->case_glob, case_glob)) ||
           reason_set(why, "its suite, seed or declarations are malformed");
}

static bool read_manifest(listing *list, json_t *manifest, reason *why) {
    const json_int_t version = json_integer_value(json_object_get(manifest, "format_version"));
    if (version > FOLDER_FORMAT_VERSION) {
        return reason_set(why,
                          "its format_version is %lld, and this rowcert reads up to %d: use a "
                          "newer one",
                          version, FOLDER_FORMAT_VERSION);
    }
    const char *stated = json_string_value(json_object_get(manifest, "sha256"));
    char expected[SHA256_TEXT_SIZE];
    char found[SHA256_TEXT_SIZE];
    if (version < 1 || stated == NULL || !copy_text(expected, sizeof expected, stated)) {
        return reason_set(why, "it was not written by `rowcert export`");
    }
    (void)json_object_del(manifest, "sha256");
    if (!hash_json(found, manifest, why)) {
        return false;
    }
    return strcmp(found, expected) == 0
               ? read_fields(list, manifest, why)
               : reason_set(why, "it has been edited. To check a part of the vectors, use --op, "
                                 "--dtype, --case or --columns");
}

bool listing_read(listing *list, const char *folder, reason *why) {
    *list = (listing){0};
    char path[PATH_MAX];
    if (!folder_path(path, folder, FOLDER_MANIFEST, "", why)) {
        return false;
    }
    FILE *file = fopen(path, "rbe");
    if (file == NULL) {
        return reason_set(why,
                          "%s: %s. `rowcert export` writes it beside the vectors, and it must "
                          "stay with them",
                          path, strerror(errno));
    }
    json_error_t error;
    errno = 0;
    json_t *manifest = json_loadf(file, JSON_REJECT_DUPLICATES, &error);
    const char *cause = stored_error(&error);
    (void)fclose(file);
    const bool done = manifest != NULL ? read_manifest(list, manifest, why)
                                       : reason_set(why, "line %d: %s", error.line, cause);
    json_decref(manifest);
    return done || reason_set(why, "%s: %s", path, why->text);
}

static json_t *listing_to_json(const listing *list, reason *why) {
    json_t *cases = json_array();
    bool whole = true;
    for (const listed_case *entry = list->cases; entry < list->cases + list->count; entry++) {
        json_t *object =
            json_pack("{s:s, s:s, s:s, s:s}", "id", entry->spec.id, "op", entry->op->name, "dtype",
                      dtypes[entry->format].name, "sha256", entry->sha256);
        for (axis_id axis = 0; axis < AXIS_COUNT; axis++) {
            whole &= !is_listed(entry->op, axis) ||
                     json_object_set_new(object, axis_names[axis],
                                         json_integer((json_int_t)entry->spec.size[axis])) == 0;
        }
        whole &= json_array_append_new(cases, object) == 0;
    }
    json_t *manifest = json_pack(
        "{s:i, s:s, s:s, s:s, s:I, s:s, s:s, s:o}", "format_version", FOLDER_FORMAT_VERSION,
        "rowcert_version", ROWCERT_VERSION, "vectors_sha256", list->vectors_sha256, "suite",
        suite_names[list->suite], "seed", (json_int_t)list->seed, "declares", list->declares,
        "case_filter", list->case_glob, "cases", cases);
    char sha256[SHA256_TEXT_SIZE];
    if (whole && manifest != NULL && hash_json(sha256, manifest, why) &&
        json_object_set_new(manifest, "sha256", json_string(sha256)) == 0) {
        return manifest;
    }
    json_decref(manifest);
    reason_write(why, "the manifest could not be made: memory is short, or --case is not UTF-8");
    return NULL;
}

bool listing_write(const listing *list, const char *folder, reason *why) {
    char path[PATH_MAX];
    atomic_file file = {0};
    json_t *manifest = listing_to_json(list, why);
    bool done = manifest != NULL && folder_path(path, folder, FOLDER_MANIFEST, "", why) &&
                atomic_open(&file, path, why);
    if (done) {
        done = json_dumpf(manifest, file.stream, JSON_INDENT(1)) == 0 || ferror(file.stream) ||
               reason_no_memory(why);
        (void)fputc('\n', file.stream);
    }
    done = done && atomic_commit(&file, why);
    atomic_discard(&file);
    json_decref(manifest);
    return done;
}

const listed_case *listing_find(const listing *list, const char *id) {
    for (size_t i = 0; i < list->count; i++) {
        if (strcmp(list->cases[i].spec.id, id) == 0) {
            return &list->cases[i];
        }
    }
    return NULL;
}

bool listing_covers(const listing *list, const char *folder, reason *why) {
    DIR *files = opendir(folder);
    if (files == NULL) {
        return reason_set(why, "%s: %s", folder, strerror(errno));
    }
    bool covered = true;
    for (struct dirent *file; covered && (file = readdir(files)) != NULL;) {
        char id[sizeof file->d_name];
        (void)copy_text(id, sizeof id, file->d_name);
        char *dot = strrchr(id, '.');
        /* A copy from macOS leaves hidden files with the same ending. */
        if (id[0] != '.' && dot != NULL && strcmp(dot, FOLDER_EXTENSION) == 0) {
            *dot = '\0';
            covered = listing_find(list, id) != NULL ||
                      reason_set(why,
                                 "%s/%s: it is no case of this export. Keep results and "
                                 "other exports in folders of their own",
                                 folder, file->d_name);
        }
    }
    (void)closedir(files);
    return covered;
}
