/* A problem and its tensors: what is asked of a kernel, and what it gave back. */
#ifndef VECTORS_BATCH_H
#define VECTORS_BATCH_H

#include "vectors/dtype.h"

typedef enum {
    OP_SOFTMAX,
    OP_LOG_SOFTMAX,
    OP_LOGSUMEXP,
    OP_NORMALIZER,
    OP_MERGE,
    OP_FLASH_UPDATE,
    OP_MERGE_ATTENTION,
    OP_ARGMAX,
    OP_COUNT
} op_id;

/* The tensors that an operation can have, inputs first. rowcert/plugin.h gives their shapes. */
typedef enum {
    SLOT_X,
    SLOT_MAX_IN,
    SLOT_SUM_IN,
    SLOT_LSE_IN,
    SLOT_Y,
    SLOT_MAX,
    SLOT_SUM,
    SLOT_RESCALE,
    SLOT_TILE_MAX,
    SLOT_LSE,
    SLOT_COUNT,
    SLOT_FIRST_OUTPUT = SLOT_Y
} slot_id;

extern const char *const slot_names[SLOT_COUNT]; /* as in rowcert_call and in files */

/* The corners on which libraries disagree. Value 0 of each is the default. */
typedef enum {
    CONVENTION_MASKED_ROW,
    CONVENTION_TIES,
    CONVENTION_NAN,
    CONVENTION_SUBNORMALS,
    CONVENTION_LSE_BASE,
    CONVENTION_EMPTY_LSE,
    CONVENTION_COUNT
} convention_id;

enum { MASKED_GIVES_NAN, MASKED_GIVES_ZERO };
enum { TIES_TO_FIRST, TIES_TO_LAST, TIES_TO_ANY };
enum { NAN_IS_MAXIMUM, NAN_IS_SKIPPED, NAN_IS_UNSPECIFIED };
enum { SUBNORMALS_EITHER, SUBNORMALS_KEEP, SUBNORMALS_FLUSH };
enum { LSE_IN_BASE_E, LSE_IN_BASE_2 };
enum { EMPTY_IS_MINUS_INFINITY, EMPTY_IS_PLUS_INFINITY, EMPTY_IS_EITHER };

typedef struct {
    const char *name;      /* "masked-row" */
    const char *values[4]; /* ends with NULL */
    const char *help;
} convention;

extern const convention conventions[CONVENTION_COUNT];

/* The formats of a state (m, s): the dtype and f32, both f32, or both the dtype. */
typedef enum { STATE_MIXED, STATE_F32, STATE_STORAGE } state_id;

typedef enum { EXTENT_NONE, EXTENT_ONE, EXTENT_COLUMNS, EXTENT_PARTS, EXTENT_ALL_PARTS } extent_id;

typedef struct {
    const char *name;
    const char *summary;
    extent_id extents[SLOT_COUNT]; /* how many values a row each tensor has */
    unsigned conventions;          /* bit i: convention i bears on this operation */
    bool y_is_index;
    bool takes_empty_rows;
    bool can_work_in_place;
} operation;

extern const operation operations[OP_COUNT];

bool operation_find(op_id *op, const char *name);

/* Everything but the sizes that decides what the inputs and the right answer are. */
typedef struct {
    op_id op;
    format_id format;
    state_id state;
    int convention[CONVENTION_COUNT];
    bool tile_max; /* flash_update also gives the tile's own maximum */
} signature;

format_id signature_format(const signature *kind, slot_id slot);
/* Bytes an element on a device or in a file: 8 for an index. */
unsigned signature_bytes(const signature *kind, slot_id slot);

/* Dense tensors of one value a word. Absent tensors are NULL. */
typedef struct {
    signature kind;
    size_t rows;
    size_t columns;
    size_t parts;    /* merge_attention; otherwise 1 */
    bool first_tile; /* flash_update without an earlier state */
    uint32_t *bits[SLOT_COUNT];
} batch;

/* Values a row in `slot`; 0 if there is no such tensor. */
size_t batch_width(const batch *data, slot_id slot);
bool batch_has(const batch *data, slot_id slot);

/* Allocate zeroed tensors for the sizes that are set. False if they overflow or memory is short. */
bool batch_allocate_inputs(batch *data);
bool batch_allocate_outputs(batch *data);
void batch_free_outputs(batch *data);
void batch_free(batch *data);

/* A view of `count` rows from `first`. It owns nothing. */
batch batch_rows(const batch *data, size_t first, size_t count);

/* A view of the inputs alone. */
batch batch_inputs(const batch *data);

/* A copy with `rows` rows, row i being row i % data->rows; batch_free() it in either case. */
bool batch_repeat(batch *copy, const batch *data, size_t rows);

#endif
