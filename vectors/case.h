/* A case, and the widths that a kernel serves. */
#pragma once

#include "vectors/batch.h"

typedef enum { SUITE_SMOKE, SUITE_STANDARD, SUITE_FULL, SUITE_HUGE, SUITE_COUNT } suite_id;

/* How a case's tensors lie in memory. It does not change their values. */
enum {
    PLACED_STRIDED = 1,   /* rows with gaps between them */
    PLACED_UNALIGNED = 2, /* bases no better aligned than the kernel asks for */
    PLACED_IN_PLACE = 4,
    PLACED_PADDED = 8, /* garbage after the valid columns */
    PLACED_REUSED = 16 /* where calls of the same shape, or nearly, have just been */
};

typedef struct recipe recipe;

enum { CASE_ID_SIZE = 96 };

typedef struct case_spec {
    char id[CASE_ID_SIZE]; /* stable, fit for a file name, and enough to tell the other fields */
    const recipe *recipe;
    AXIS_SIZES;
    size_t first_row; /* of the recipe, where its rows are too many for one case */
    bool omits_optional;
    unsigned placement;
    /* Nonzero: the row is fed in this many steps, tile by tile or as a tree of calls.
     * The runner draws the cuts from the id and the seed. */
    size_t chain_steps;
    /* Nonzero: the case is about its number of rows, and is launched with this many, all at once.
     * Row i repeats row i % rows, so only `rows` of them are generated. */
    uint64_t launch_rows;
    bool is_launched_once; /* since other cases show whether such launches repeat */
} case_spec;

typedef struct {
    size_t first, last;
} size_range;

enum { WIDTHS_MAX_RANGES = 16, WIDTHS_MAX_EDGES = 32 };

typedef struct {
    size_t count; /* 0: the default, or for tensors that a user brings, any */
    size_range ranges[WIDTHS_MAX_RANGES];
} size_list;

static inline bool size_list_has(const size_list *list, size_t size) {
    bool found = list->count == 0;
    for (size_t i = 0; i < list->count; i++) {
        found = found || (list->ranges[i].first <= size && size <= list->ranges[i].last);
    }
    return found;
}

/* The widths that a kernel serves, and its other sizes. */
typedef struct {
    size_t range_count; /* 0: every width */
    size_range ranges[WIDTHS_MAX_RANGES];
    size_t multiple;   /* at least 1 */
    size_t edge_count; /* widths after which the kernel changes its method */
    size_t edges[WIDTHS_MAX_EDGES];
    size_list dims, groups, queries, ks;
} widths;

static inline bool widths_contain(const widths *served, size_t columns) {
    bool found = served->range_count == 0;
    for (size_t i = 0; i < served->range_count; i++) {
        found = found || (served->ranges[i].first <= columns && columns <= served->ranges[i].last);
    }
    return found && columns % served->multiple == 0;
}

typedef struct {
    case_spec *cases; /* free() it */
    size_t count;
} case_list;
