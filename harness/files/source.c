#include "harness/files/source.h"

#include "harness/base/text.h"
#include "harness/files/npy.h"
#include "harness/files/scratch.h"

#include <errno.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

enum { PROBE_BYTES = 4096 };

/* The readers go back and forth, which a pipe cannot. */
static bool spool(source *opened, FILE *pipe, reason *why) {
    opened->file = scratch_open(why);
    if (opened->file == NULL) {
        return false;
    }
    char bytes[1 << 16];
    for (size_t got; !ferror(opened->file) && (got = fread(bytes, 1, sizeof bytes, pipe)) > 0;) {
        opened->size += fwrite(bytes, 1, got, opened->file);
    }
    return ferror(pipe) ? reason_set(why, "%s", strerror(errno)) : scratch_flush(opened->file, why);
}

static bool open_file(source *opened, reason *why) {
    if (strcmp(opened->path, "-") == 0) {
        opened->path = "standard input";
        return spool(opened, stdin, why);
    }
    struct stat status;
    opened->file = fopen(opened->path, "rbe");
    if (opened->file == NULL || fstat(fileno(opened->file), &status) != 0) {
        return reason_set(why, "%s", strerror(errno));
    }
    if (S_ISREG(status.st_mode)) {
        opened->size = (uint64_t)status.st_size;
        return true;
    }
    if (!S_ISFIFO(status.st_mode)) {
        return reason_set(why, "it is a %s, not a file",
                          S_ISDIR(status.st_mode) ? "folder" : "device");
    }
    FILE *pipe = opened->file;
    const bool done = spool(opened, pipe, why);
    (void)fclose(pipe);
    return done;
}

/* Floats have control bytes among theirs, or high ones that cannot be UTF-8, almost at once. */
static bool looks_binary(const unsigned char *start, size_t size) {
    for (size_t i = 0; i < size; i++) {
        const bool continues = (start[i] & 0xc0) == 0x80;
        if (start[i] < '\t' || (continues && (i == 0 || start[i - 1] < 0x80)) ||
            (!continues && i > 0 && start[i - 1] >= 0xc0)) {
            return true;
        }
    }
    return false;
}

static bool has_extension(const char *path, const char *const *extensions) {
    const char *dot = strrchr(path, '.');
    for (; dot != NULL && *extensions != NULL; extensions++) {
        if (strcasecmp(dot + 1, *extensions) == 0) {
            return true;
        }
    }
    return false;
}

#define NAMED(path, ...) has_extension(path, (const char *const[]){__VA_ARGS__, NULL})

/* What the bytes show comes first, since names lie; then the name, so that a damaged file is
 * refused as what it was meant to be. */
static bool find_kind(source *opened, reason *why) {
    unsigned char start[PROBE_BYTES] = {0};
    const size_t size = opened->size < sizeof start ? opened->size : sizeof start;
    if (size == 0) {
        return reason_set(why, "it is empty");
    }
    if (!file_read_at(start, opened->file, 0, size, why)) {
        return false;
    }
    const char *path = opened->path;
    const bool starts_safetensors = memcmp(start + 4, "\0\0\0\0{\"", 6) == 0;
    if (memcmp(start, "PK\3\4", 4) == 0 || NAMED(path, "npz", "pt", "pth", "pkl", "gz", "zst")) {
        return reason_set(why, "it is an archive or a pickle. Save the tensor as .npy or "
                               "safetensors, or unpack it");
    }
    if (memcmp(start, NPY_MAGIC, strlen(NPY_MAGIC)) == 0 ||
        (NAMED(path, "npy") && !starts_safetensors)) {
        opened->kind = SOURCE_NPY;
    } else if (starts_safetensors || NAMED(path, "safetensors")) {
        opened->kind = SOURCE_SAFETENSORS;
    } else if (NAMED(path, "txt", "csv", "tsv", "json")) {
        opened->kind = SOURCE_TEXT;
    } else {
        opened->kind =
            looks_binary(start, size) || NAMED(path, "bin", "raw") ? SOURCE_RAW : SOURCE_TEXT;
    }
    return true;
}

static bool read_header(source *opened, const text_options *options, reason *why) {
    opened->only.file = opened->file;
    (void)snprintf(opened->only.label, sizeof opened->only.label, "%s", opened->path);
    switch (opened->kind) {
    case SOURCE_SAFETENSORS:
        return safetensors_open(&opened->header, opened->file, opened->size, why);
    case SOURCE_NPY:
        return npy_open(&opened->only, opened->file, opened->size, why);
    case SOURCE_TEXT:
        return text_tensor_open(&opened->text, &opened->only, opened->file, options, why);
    default:
        return true;
    }
}

bool source_open(source *opened, const char *path, const text_options *options, reason *why) {
    *opened = (source){.path = path};
    return (open_file(opened, why) && find_kind(opened, why) &&
            read_header(opened, options, why)) ||
           reason_set(why, "%s: %s", opened->path, why->text);
}

void source_close(source *opened) {
    json_decref(opened->header.entries);
    if (opened->text.numbers != NULL) {
        (void)fclose(opened->text.numbers);
    }
    if (opened->file != NULL) {
        (void)fclose(opened->file);
    }
    *opened = (source){0};
}

bool source_tensor(stored_tensor *found, const source *opened, const char *name, reason *why) {
    *found = opened->only;
    if (opened->kind != SOURCE_SAFETENSORS) {
        return true;
    }
    (void)text_append(found->label, sizeof found->label, ", tensor '%s'", name);
    return safetensors_find(found, &opened->header, name, why) ||
           reason_set(why, "%s: %s", opened->path, why->text);
}
