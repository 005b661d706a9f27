/* Reads rows of a stored tensor in the format that a problem needs. */
#ifndef HARNESS_FILES_CONVERT_H
#define HARNESS_FILES_CONVERT_H

#include "harness/files/tensor.h"

/* How rows are taken. They run along `axis`, and are counted in C order over the other axes. */
typedef struct {
    int axis;
    bool is_index; /* int32_t indices, clamped; otherwise bits of `format` */
    format_id format;
    reading_id reading;
} row_request;

/* 16-bit integers are bit patterns. A value of another format must fit exactly, and printed numbers
 * alone are rounded. */
bool tensor_read_rows(uint32_t *bits, const tensor *stored, const row_request *request,
                      uint64_t first_row, size_t rows, reason *why);

#endif
