#include "harness/files/npy.h"

#include "harness/base/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static bool skip(char **cursor, const char *expected) {
    *cursor += strspn(*cursor, " \t\r\n");
    if (strncmp(*cursor, expected, strlen(expected)) != 0) {
        return false;
    }
    *cursor += strlen(expected);
    return true;
}

/* Ends the text before `closer`, and moves past it. NULL if there is none. */
static char *cut(char **cursor, char closer) {
    char *start = *cursor;
    char *end = strchr(start, closer);
    if (end == NULL) {
        return NULL;
    }
    *end = '\0';
    *cursor = end + 1;
    return start;
}

static char *read_string(char **cursor) {
    if (skip(cursor, "'")) {
        return cut(cursor, '\'');
    }
    return skip(cursor, "\"") ? cut(cursor, '"') : NULL;
}

static element_type element_described(const char *description) {
    const char *code = description + (description[0] != '\0' && strchr("<>|=", description[0]));
    static const char *const widths[] = {"1", "2", "4", "8", NULL};
    const int width = code[0] == 'i' || code[0] == 'u' ? text_find(widths, code + 1) : -1;
    element_type type = {.kind = ELEMENT_UNSUPPORTED};
    if (width >= 0) {
        type = element_of_integer(code[0] == 'i', 1U << width);
    } else if (strcmp(code, "f2") == 0 || strcmp(code, "f4") == 0) {
        type = element_of_format(code[1] == '2' ? FORMAT_F16 : FORMAT_F32);
    } else if (strcmp(code, "V2") == 0 || strcmp(code, "bfloat16") == 0) {
        type = element_of_format(FORMAT_BF16); /* ml_dtypes and MLX save it as two opaque bytes */
    } else if (strcmp(code, "f8") == 0) {
        type = element_of_format(FORMAT_F64);
    } else if (strcmp(code, "b1") == 0 || strcmp(code, "V1") == 0 || strcmp(code, "f1") == 0) {
        type = element_of_integer(false, 1); /* ml_dtypes does not say which 8-bit format it is */
    } else {
        (void)snprintf(type.name, sizeof type.name, "%s", description);
    }
    type.big_endian = description[0] == '>';
    return type;
}

enum { HAS_TYPE = 1, HAS_ORDER = 2, HAS_SHAPE = 4, HAS_ALL = 7 };

static bool malformed(reason *why) {
    return reason_set(why, "its .npy header is not a dictionary of descr, fortran_order and shape");
}

static bool read_field(stored_tensor *found, unsigned *seen, char **cursor, reason *why) {
    const char *key = read_string(cursor);
    if (key == NULL || !skip(cursor, ":")) {
        return malformed(why);
    }
    const unsigned before = *seen;
    if (strcmp(key, "descr") == 0) {
        const char *description = read_string(cursor);
        found->type = element_described(description != NULL ? description : "records");
        if (found->type.kind == ELEMENT_UNSUPPORTED) {
            return reason_set(why,
                              "it holds '%s', which is neither a float nor an integer type "
                              "that can be judged",
                              found->type.name);
        }
        *seen |= HAS_TYPE;
    } else if (strcmp(key, "fortran_order") == 0) {
        found->fortran_order = skip(cursor, "True");
        *seen |= found->fortran_order || skip(cursor, "False") ? HAS_ORDER : 0;
    } else if (strcmp(key, "shape") == 0) {
        const char *extents = skip(cursor, "(") ? cut(cursor, ')') : NULL;
        if (extents != NULL && !shape_parse(&found->form, extents, why)) {
            return false;
        }
        *seen |= extents != NULL ? HAS_SHAPE : 0;
    }
    return *seen != before || malformed(why);
}

static bool read_dictionary(stored_tensor *found, char *cursor, reason *why) {
    unsigned seen = 0;
    if (!skip(&cursor, "{")) {
        return malformed(why);
    }
    while (!skip(&cursor, "}")) {
        if (!read_field(found, &seen, &cursor, why)) {
            return false;
        }
        (void)skip(&cursor, ",");
    }
    return (seen == HAS_ALL && skip(&cursor, "") && *cursor == '\0') || malformed(why);
}

bool npy_open(stored_tensor *found, FILE *file, uint64_t file_size, reason *why) {
    enum { MAGIC_BYTES = sizeof NPY_MAGIC - 1, LENGTH_AT = MAGIC_BYTES + 2, NEWEST = 3 };
    unsigned char start[LENGTH_AT];
    if (!file_read_at(start, file, 0, sizeof start, why)) {
        return false;
    }
    const int version = start[MAGIC_BYTES];
    if (memcmp(start, NPY_MAGIC, MAGIC_BYTES) != 0) {
        return reason_set(why, "it does not start as a .npy file does");
    }
    if (version < 1 || version > NEWEST) {
        return reason_set(why, "it is .npy version %d; 1 to %d can be read", version, NEWEST);
    }
    uint32_t length = 0;
    const size_t length_bytes = version == 1 ? sizeof(uint16_t) : sizeof(uint32_t);
    if (!file_read_at(&length, file, LENGTH_AT, length_bytes, why)) {
        return false;
    }
    if (length > NPY_MAX_HEADER) {
        return reason_set(why, "its .npy header claims %" PRIu32 " bytes; the limit is %d", length,
                          NPY_MAX_HEADER);
    }
    char header[NPY_MAX_HEADER + 1];
    header[length] = '\0';
    if (!file_read_at(header, file, LENGTH_AT + length_bytes, length, why) ||
        !read_dictionary(found, header, why)) {
        return false;
    }
    found->offset = LENGTH_AT + length_bytes + length;
    const uint64_t needed = shape_count(&found->form) * found->type.bytes;
    const uint64_t held = file_size - found->offset;
    return needed == held ||
           reason_set(why, "it is %s: %s %s takes %" PRIu64 " bytes, and it holds %" PRIu64,
                      needed > held ? "cut short" : "too long", found->type.name,
                      shape_describe(&found->form).text, needed, held);
}
