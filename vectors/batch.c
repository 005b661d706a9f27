#include "vectors/batch.h"

#include <stdlib.h>
#include <string.h>

const char *const slot_names[SLOT_COUNT] = {"x",   "max_in", "sum_in",  "lse_in",   "y",
                                            "max", "sum",    "rescale", "tile_max", "lse"};

const convention conventions[CONVENTION_COUNT] = {
    [CONVENTION_MASKED_ROW] = {"masked-row", {"nan", "zero"}, "What a row of all -inf gives"},
    [CONVENTION_TIES] = {"ties", {"first", "last", "any"}, "Which of equal maxima argmax returns"},
    [CONVENTION_NAN] = {"nan", {"wins", "skipped", "unspecified"}, "How argmax treats NaN"},
    [CONVENTION_SUBNORMALS] = {"subnormals",
                               {"either", "keep", "flush"},
                               "What becomes of magnitudes below 2^-126"},
    [CONVENTION_LSE_BASE] = {"lse-base", {"e", "2"}, "The base of merge_attention's log-sum-exp"},
    [CONVENTION_EMPTY_LSE] = {"empty-lse",
                              {"-inf", "+inf", "either"},
                              "The log-sum-exp that marks an empty part"},
};

enum {
    MASKED_ROW = 1 << CONVENTION_MASKED_ROW,
    SUBNORMALS = 1 << CONVENTION_SUBNORMALS,
    ARGMAX_RULES = 1 << CONVENTION_TIES | 1 << CONVENTION_NAN,
    LSE_RULES = 1 << CONVENTION_LSE_BASE | 1 << CONVENTION_EMPTY_LSE
};

const operation operations[OP_COUNT] = {
    [OP_SOFTMAX] = {.name = "softmax",
                    .summary = "e^(x-m) / sum e^(x-m), where m is the row's maximum",
                    .extents = {[SLOT_X] = EXTENT_COLUMNS, [SLOT_Y] = EXTENT_COLUMNS},
                    .conventions = MASKED_ROW | SUBNORMALS,
                    .takes_empty_rows = true,
                    .can_work_in_place = true},
    [OP_LOG_SOFTMAX] = {.name = "log_softmax",
                        .summary = "(x-m) - log sum e^(x-m)",
                        .extents = {[SLOT_X] = EXTENT_COLUMNS, [SLOT_Y] = EXTENT_COLUMNS},
                        .conventions = MASKED_ROW,
                        .takes_empty_rows = true,
                        .can_work_in_place = true},
    [OP_LOGSUMEXP] = {.name = "logsumexp",
                      .summary = "m + log sum e^(x-m)",
                      .extents = {[SLOT_X] = EXTENT_COLUMNS, [SLOT_Y] = EXTENT_ONE},
                      .takes_empty_rows = true},
    [OP_NORMALIZER] =
        {.name = "normalizer",
         .summary = "a row's state (m, s), s = sum e^(x-m)",
         .extents = {[SLOT_X] = EXTENT_COLUMNS, [SLOT_MAX] = EXTENT_ONE, [SLOT_SUM] = EXTENT_ONE},
         .conventions = SUBNORMALS,
         .takes_empty_rows = true},
    [OP_MERGE] = {.name = "merge",
                  .summary = "states to one: m = max m_i, s = sum s_i e^(m_i-m)",
                  .extents = {[SLOT_MAX_IN] = EXTENT_COLUMNS,
                              [SLOT_SUM_IN] = EXTENT_COLUMNS,
                              [SLOT_MAX] = EXTENT_ONE,
                              [SLOT_SUM] = EXTENT_ONE},
                  .conventions = SUBNORMALS,
                  .takes_empty_rows = true},
    [OP_FLASH_UPDATE] = {.name = "flash_update",
                         .summary = "a tile and a state give e^(x-m), a rescale and the new state",
                         .extents = {[SLOT_X] = EXTENT_COLUMNS,
                                     [SLOT_MAX_IN] = EXTENT_ONE,
                                     [SLOT_SUM_IN] = EXTENT_ONE,
                                     [SLOT_Y] = EXTENT_COLUMNS,
                                     [SLOT_MAX] = EXTENT_ONE,
                                     [SLOT_SUM] = EXTENT_ONE,
                                     [SLOT_RESCALE] = EXTENT_ONE,
                                     [SLOT_TILE_MAX] = EXTENT_ONE},
                         .conventions = SUBNORMALS,
                         .takes_empty_rows = true,
                         .can_work_in_place = true},
    [OP_MERGE_ATTENTION] = {.name = "merge_attention",
                            .summary =
                                "pairs (output, log-sum-exp) to one, as in split-KV decoding",
                            .extents = {[SLOT_X] = EXTENT_ALL_PARTS,
                                        [SLOT_LSE_IN] = EXTENT_PARTS,
                                        [SLOT_Y] = EXTENT_COLUMNS,
                                        [SLOT_LSE] = EXTENT_ONE},
                            .conventions = LSE_RULES | SUBNORMALS},
    [OP_ARGMAX] = {.name = "argmax",
                   .summary = "the index of the maximum",
                   .extents = {[SLOT_X] = EXTENT_COLUMNS, [SLOT_Y] = EXTENT_ONE},
                   .conventions = ARGMAX_RULES | SUBNORMALS,
                   .y_is_index = true},
};

bool operation_find(op_id *op, const char *name) {
    for (op_id candidate = 0; candidate < OP_COUNT; candidate++) {
        if (strcmp(name, operations[candidate].name) == 0) {
            *op = candidate;
            return true;
        }
    }
    return false;
}

format_id signature_format(const signature *kind, slot_id slot) {
    switch (slot) {
    case SLOT_MAX_IN:
    case SLOT_MAX:
    case SLOT_TILE_MAX:
        return kind->state == STATE_F32 ? FORMAT_F32 : kind->format;
    case SLOT_SUM_IN:
    case SLOT_SUM:
    case SLOT_RESCALE:
        return kind->state == STATE_STORAGE ? kind->format : FORMAT_F32;
    case SLOT_LSE_IN:
    case SLOT_LSE:
        return FORMAT_F32;
    default:
        return kind->format;
    }
}

unsigned signature_bytes(const signature *kind, slot_id slot) {
    if (slot == SLOT_Y && operations[kind->op].y_is_index) {
        return sizeof(int64_t);
    }
    return dtypes[signature_format(kind, slot)].bytes;
}

bool batch_has(const batch *data, slot_id slot) {
    if ((data->first_tile && (slot == SLOT_MAX_IN || slot == SLOT_SUM_IN)) ||
        (slot == SLOT_TILE_MAX && !data->kind.tile_max)) {
        return false;
    }
    return operations[data->kind.op].extents[slot] != EXTENT_NONE;
}

size_t batch_width(const batch *data, slot_id slot) {
    const size_t width[] = {[EXTENT_ONE] = 1,
                            [EXTENT_COLUMNS] = data->columns,
                            [EXTENT_PARTS] = data->parts,
                            [EXTENT_ALL_PARTS] = data->parts * data->columns};
    return batch_has(data, slot) ? width[operations[data->kind.op].extents[slot]] : 0;
}

static bool allocate(batch *data, slot_id first, slot_id end) {
    size_t count;
    if (__builtin_mul_overflow(data->parts, data->columns, &count)) {
        return false;
    }
    for (slot_id slot = first; slot < end; slot++) {
        if (!batch_has(data, slot)) {
            continue;
        }
        if (__builtin_mul_overflow(data->rows, batch_width(data, slot), &count)) {
            return false;
        }
        data->bits[slot] = calloc(count > 0 ? count : 1, sizeof(uint32_t));
        if (data->bits[slot] == NULL) {
            return false;
        }
    }
    return true;
}

static void release(batch *data, slot_id first, slot_id end) {
    for (slot_id slot = first; slot < end; slot++) {
        free(data->bits[slot]);
        data->bits[slot] = NULL;
    }
}

bool batch_allocate_inputs(batch *data) {
    return allocate(data, 0, SLOT_FIRST_OUTPUT);
}

bool batch_allocate_outputs(batch *data) {
    return allocate(data, SLOT_FIRST_OUTPUT, SLOT_COUNT);
}

void batch_free_outputs(batch *data) {
    release(data, SLOT_FIRST_OUTPUT, SLOT_COUNT);
}

void batch_free(batch *data) {
    release(data, 0, SLOT_COUNT);
}

batch batch_rows(const batch *data, size_t first, size_t count) {
    batch view = *data;
    view.rows = count;
    for (slot_id slot = 0; slot < SLOT_COUNT; slot++) {
        if (view.bits[slot] != NULL) {
            view.bits[slot] += first * batch_width(data, slot);
        }
    }
    return view;
}

batch batch_inputs(const batch *data) {
    batch view = *data;
    for (slot_id slot = SLOT_FIRST_OUTPUT; slot < SLOT_COUNT; slot++) {
        view.bits[slot] = NULL;
    }
    return view;
}

bool batch_repeat(batch *copy, const batch *data, size_t rows) {
    *copy = *data;
    copy->rows = rows;
    memset(copy->bits, 0, sizeof copy->bits);
    for (slot_id slot = 0; slot < SLOT_COUNT; slot++) {
        const size_t width = batch_width(data, slot);
        if (data->bits[slot] == NULL) {
            continue;
        }
        if (!allocate(copy, slot, slot + 1)) {
            return false;
        }
        for (size_t row = 0; row < rows && data->rows > 0 && width > 0; row++) {
            memcpy(copy->bits[slot] + row * width, data->bits[slot] + row % data->rows * width,
                   width * sizeof(uint32_t));
        }
    }
    return true;
}
