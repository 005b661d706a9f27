/* The extents of a tensor. */
#pragma once

#include "harness/base/reason.h"

#include <stdint.h>

enum { SHAPE_MAX_RANK = 64 }; /* NumPy's own limit */

typedef struct {
    int rank;
    uint64_t extent[SHAPE_MAX_RANK];
} shape;

/* False past the greatest rank, or if the tensor's bytes could no longer be counted in an off_t.
 * So no product of a shape's extents overflows. */
bool shape_append(shape *form, uint64_t extent, reason *why);

/* Reads "4,128", "4x128" or "(4, 128)". */
bool shape_parse(shape *form, const char *text, reason *why);

uint64_t shape_count(const shape *form);

/* Equal once extents of 1 are left out. */
bool shape_matches(const shape *left, const shape *right);

typedef struct {
    char text[160];
} shape_name;

shape_name shape_describe(const shape *form); /* "[4, 128]" */
