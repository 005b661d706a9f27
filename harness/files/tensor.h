/* A tensor that stays in its file, and is read a few rows at a time. */
#pragma once

#include "harness/base/shape.h"
#include "harness/text/printed.h"

#include <stdio.h>

typedef enum {
    ELEMENT_UNSUPPORTED,
    ELEMENT_FORMAT, /* one of the storage formats */
    ELEMENT_SIGNED,
    ELEMENT_UNSIGNED,
    ELEMENT_PRINTED /* a printed_number */
} element_kind;

typedef struct {
    element_kind kind;
    unsigned bytes;
    format_id format; /* ELEMENT_FORMAT */
    bool big_endian;
    char name[24]; /* for messages */
} element_type;

element_type element_of_format(format_id format);
element_type element_of_integer(bool is_signed, unsigned bytes);

static inline bool element_is_integer(const element_type *type) {
    return type->kind == ELEMENT_SIGNED || type->kind == ELEMENT_UNSIGNED;
}

typedef struct {
    char label[400]; /* the file, and the name in it */
    FILE *file;      /* borrowed */
    uint64_t offset;
    shape form;
    bool fortran_order;
    bool is_broadcast; /* along its extents of 1; it then has the rank of the leading input */
    bool is_rounded;   /* to the format that is asked for, as a parameter is */
    element_type type;
    print_precision precision; /* ELEMENT_PRINTED */
} stored_tensor;

/* Exactly `size` bytes, or the reason. */
bool file_read_at(void *bytes, FILE *file, uint64_t offset, size_t size, reason *why);

enum { AXIS_NONE = -1 }; /* each element is a row */
