/* A launch as plain data, and the rowcert_call that a plugin gets for it. */
#pragma once

#include "vectors/batch.h"

#include <rowcert/plugin.h>

/* Device memory is a set of numbered buffers: one for each tensor, and one for scratch. */
enum { BUFFER_SCRATCH = MOST_TENSORS, BUFFER_COUNT };

enum { STRIP_COLUMNS = 16 };

typedef struct {
    bool present;
    uint32_t buffer;
    uint64_t offset;
} place;

typedef struct {
    place at; /* of the first element; in place, an output has its input's buffer */
    format_id format;
    unsigned bytes;  /* of an element */
    unsigned copies; /* of each value: more than 1 for a repeated state */
    bool is_shared;  /* it has one row, which serves all */
    bool in_strips;  /* the NZ layout */
    size_t writable; /* elements a row that an output may write, padding included */
    size_t pitch;    /* elements from one row to the next */
    double value;    /* of a parameter, which has this alone, and one copy */
} tensor_layout;

typedef struct {
    size_t op; /* its place in `operations` */
    AXIS_SIZES;
    size_t padded_columns;
    tensor_layout tensors[BUFFER_COUNT]; /* all zero where there is none */
} call_layout;

/* A call with the lists that it points to. */
typedef struct {
    rowcert_call call;
    rowcert_tensor tensors[MOST_TENSORS];
    rowcert_parameter parameters[MOST_TENSORS];
} plugin_call;

/* `addresses` has the first element of each tensor, and the scratch. */
void call_make(plugin_call *made, const call_layout *plan, void *const addresses[BUFFER_COUNT],
               const void *context);
