/* Reads any bytes as a file of tensors, for the fuzzer and for the seeded test of damaged files. */
#pragma once

#include "harness/files/convert.h"
#include "harness/files/source.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static inline void require(bool promise) {
    if (!promise) {
        abort();
    }
}

/* A tensor that was accepted lies wholly in its file, so only a value can stop its rows. */
static inline void read_rows(const stored_tensor *stored, size_t file_size) {
    const uint64_t count = shape_count(&stored->form);
    if (stored->type.kind == ELEMENT_UNSUPPORTED || count == 0) {
        return;
    }
    require(count <= file_size);
    uint64_t *bits = calloc(count, sizeof *bits);
    require(bits != NULL);
    for (int axis = AXIS_NONE; axis < stored->form.rank && axis < 4; axis++) {
        const format_id format = axis == AXIS_NONE ? FORMAT_I64 : (file_size + axis) % DTYPE_COUNT;
        const uint64_t rows = axis == AXIS_NONE ? count : count / stored->form.extent[axis];
        reason why;
        const array values = {format, count / rows * (rows - rows / 2), bits};
        require(tensor_read_rows(values, stored, axis, rows / 2, file_size % READING_COUNT, &why) ||
                strstr(why.text, "which is no") != NULL);
    }
    free(bits);
}

/* True if the bytes hold a tensor. A refusal must name the file. */
static inline bool read_any(const uint8_t *bytes, size_t size) {
    const int descriptor = memfd_create("tensor", 0);
    require(descriptor >= 0 && write(descriptor, bytes, size) == (ssize_t)size);
    char path[32];
    (void)snprintf(path, sizeof path, "/proc/self/fd/%d", descriptor);
    const text_options options = {
        .as_written = size % 7 == 1, .decimal_comma = size % 7 == 2, .labels = size % 7 == 3};
    source opened;
    stored_tensor stored;
    reason why;
    const bool readable =
        source_open(&opened, path, &options, &why) && source_tensor(&stored, &opened, "x", &why);
    if (readable) {
        read_rows(&stored, size);
    } else {
        require(strncmp(why.text, path, strlen(path)) == 0);
    }
    const bool has_tensor = readable && opened.kind != SOURCE_RAW;
    source_close(&opened);
    require(close(descriptor) == 0);
    return has_tensor;
}
