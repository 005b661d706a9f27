#include "harness/run/layout.h"

#include "harness/base/text.h"
#include "vectors/random.h"

#include <string.h>

enum { STRIP_COLUMNS = 16, REPEATED_STATE_BYTES = 32, BUFFER_ALIGNMENT = 256 };

static size_t round_up(size_t size, size_t multiple) {
    return (size + multiple - 1) / multiple * multiple;
}

static bool is_state(slot_id slot) {
    return slot != SLOT_X && slot != SLOT_Y;
}

/* The input that an output is written over, or the slot itself. */
static slot_id home_of(slot_id slot, const batch *data, unsigned placement) {
    static const slot_id inputs[SLOT_COUNT] = {
        [SLOT_Y] = SLOT_X, [SLOT_MAX] = SLOT_MAX_IN, [SLOT_SUM] = SLOT_SUM_IN};
    const bool can = slot == SLOT_Y || slot == SLOT_MAX || slot == SLOT_SUM;
    return (placement & PLACED_IN_PLACE) && can && batch_has(data, inputs[slot]) ? inputs[slot]
                                                                                 : slot;
}

/* How far tensors are from dense and aligned, in units of the claimed alignment. */
typedef struct {
    size_t padding;
    size_t gap[2], shift[2]; /* of inputs, and of outputs */
} looseness;

/* Outputs lie like inputs for about half of all shapes, since kernels treat that case apart. */
static looseness looseness_of(const batch *data, unsigned placement) {
    static const size_t gaps[] = {1, 2, 3, 8, 16, 61};
    random_stream draw = random_branch((random_stream){data->columns}, placement);
    looseness loose = {0};
    const bool alike = random_below(&draw, 2) == 0;
    for (int side = 0; side < 2; side++) {
        const size_t gap = gaps[random_below(&draw, sizeof gaps / sizeof *gaps)];
        const size_t shift = 1 + 2 * random_below(&draw, 2);
        const bool copied = side == 1 && alike;
        loose.gap[side] = placement & PLACED_STRIDED ? (copied ? loose.gap[0] : gap) : 0;
        loose.shift[side] = placement & PLACED_UNALIGNED ? (copied ? loose.shift[0] : shift) : 0;
    }
    if (placement & PLACED_PADDED) {
        loose.padding = round_up(data->columns + 1, STRIP_COLUMNS) - data->columns;
    }
    return loose;
}

static tensor_layout plan_tensor(slot_id slot, const batch *data, const contract *claim,
                                 const looseness *loose, size_t guard) {
    const unsigned bytes = signature_bytes(&data->kind, slot);
    const size_t width = batch_width(data, slot);
    const extent_id extent = operations[data->kind.op].extents[slot];
    const size_t unit = claim->alignment > bytes ? claim->alignment : bytes;
    const int side = slot >= SLOT_FIRST_OUTPUT;
    tensor_layout tensor = {
        .at = {true, slot, guard + loose->shift[side] * unit % BUFFER_ALIGNMENT},
        .bytes = bytes,
        .width = width,
        .copies = claim->repeated_state && is_state(slot) ? REPEATED_STATE_BYTES / bytes : 1};
    tensor.pitch = tensor.writable = width * tensor.copies;
    if (extent == EXTENT_COLUMNS || extent == EXTENT_ALL_PARTS) {
        tensor.in_strips = claim->nz_layout;
        tensor.pitch = tensor.writable =
            round_up(width + loose->padding, tensor.in_strips ? STRIP_COLUMNS : 1);
        if (loose->gap[side] > 0) {
            tensor.pitch = round_up(tensor.pitch, unit / bytes) + loose->gap[side] * unit / bytes;
        }
    }
    return tensor;
}

static void add_buffer(layout *plan, uint32_t buffer, size_t bytes) {
    plan->buffers[buffer].used = true;
    plan->buffers[buffer].start = plan->image_bytes;
    plan->buffers[buffer].bytes = bytes;
    plan->image_bytes += round_up(bytes, BUFFER_ALIGNMENT);
}

layout layout_plan(const batch *data, const contract *claim, unsigned placement, bool guarded) {
    const looseness loose = looseness_of(data, placement);
    layout plan = {.rows = data->rows, .guard = guarded ? GUARD_BYTES : 0};
    for (slot_id slot = 0; slot < SLOT_COUNT; slot++) {
        const slot_id home = home_of(slot, data, placement);
        tensor_layout *tensor = &plan.tensors[slot];
        if (home != slot) {
            *tensor = plan.tensors[home];
        } else if (batch_has(data, slot)) {
            *tensor = plan_tensor(slot, data, claim, &loose, plan.guard);
            /* A memory checker should see the end of the last row as the end of the tensor. */
            const size_t spare = guarded || plan.rows == 0 ? 0 : tensor->pitch - tensor->writable;
            const size_t body = (plan.rows * tensor->pitch - spare) * tensor->bytes;
            const size_t bytes = tensor->at.offset + body + plan.guard;
            add_buffer(&plan, slot, bytes > 0 ? bytes : 1);
        }
    }
    const slot_id rows_in = batch_has(data, SLOT_X) ? SLOT_X : SLOT_MAX_IN;
    plan.call = (rowcert_call){.rows = (int64_t)data->rows,
                               .columns = (int64_t)data->columns,
                               .parts = (int64_t)data->parts,
                               .stride = (int64_t)plan.tensors[rows_in].pitch,
                               .y_stride = (int64_t)plan.tensors[SLOT_Y].pitch,
                               .padded_columns = (int64_t)(data->columns + loose.padding)};
    if (claim->nz_layout) {
        plan.call.padded_columns = (int64_t)plan.tensors[SLOT_X].writable;
    }
    return plan;
}

void layout_add_scratch(layout *plan, size_t bytes) {
    if (bytes > 0) {
        plan->scratch = (place){true, BUFFER_SCRATCH, plan->guard};
        plan->scratch_bytes = bytes;
        add_buffer(plan, BUFFER_SCRATCH, bytes + 2 * plan->guard);
    }
}

step layout_launch(const layout *plan, size_t kernel) {
    step launch = {.kind = STEP_LAUNCH, .kernel = (uint32_t)kernel, .call = plan->call};
    for (slot_id slot = 0; slot < SLOT_COUNT; slot++) {
        launch.tensors[slot] = plan->tensors[slot].at;
    }
    launch.tensors[BUFFER_SCRATCH] = plan->scratch;
    return launch;
}

/* A stretch of one row that is contiguous in memory. */
typedef struct {
    size_t start;  /* in the image */
    size_t length; /* in elements */
    size_t values; /* how many of the row's values it holds */
} stretch;

static stretch stretch_at(const layout *plan, const tensor_layout *tensor, size_t row,
                          size_t column) {
    const size_t length = tensor->in_strips ? STRIP_COLUMNS : tensor->writable;
    const size_t element =
        tensor->in_strips ? column * plan->rows + row * STRIP_COLUMNS : row * tensor->pitch;
    const size_t left = tensor->width > column ? tensor->width - column : 0;
    return (stretch){plan->buffers[tensor->at.buffer].start + tensor->at.offset +
                         element * tensor->bytes,
                     length, left < length ? left : length};
}

void layout_pack(unsigned char *image, const layout *plan, const batch *data, int poison) {
    memset(image, poison, plan->image_bytes);
    for (slot_id slot = 0; slot < SLOT_FIRST_OUTPUT; slot++) {
        const tensor_layout *tensor = &plan->tensors[slot];
        for (size_t row = 0; tensor->at.present && row < plan->rows; row++) {
            for (size_t column = 0; column < tensor->width;) {
                const stretch part = stretch_at(plan, tensor, row, column);
                for (size_t copy = 0; copy < tensor->copies; copy++) {
                    dtype_pack(image + part.start + copy * tensor->bytes,
                               data->bits[slot] + row * tensor->width + column, part.values,
                               tensor->bytes);
                }
                column += part.length;
            }
        }
    }
}

static void unpack_output(batch *data, const layout *plan, slot_id slot,
                          const unsigned char *after) {
    const tensor_layout *tensor = &plan->tensors[slot];
    for (size_t row = 0; row < data->rows; row++) {
        for (size_t column = 0; column < tensor->width;) {
            const stretch part = stretch_at(plan, tensor, row, column);
            dtype_unpack(data->bits[slot] + row * tensor->width + column, after + part.start,
                         part.values, tensor->bytes);
            column += part.length;
        }
    }
}

/* The copies of a repeated state must be the same value as the first, which is judged. */
static bool check_copies(failure *wrong, const batch *data, const layout *plan, slot_id slot,
                         const unsigned char *after) {
    const tensor_layout *tensor = &plan->tensors[slot];
    const format_id format = signature_format(&data->kind, slot);
    for (size_t row = 0; tensor->copies > 1 && row < data->rows; row++) {
        uint32_t copies[REPEATED_STATE_BYTES];
        dtype_unpack(copies, after + stretch_at(plan, tensor, row, 0).start, tensor->copies,
                     tensor->bytes);
        for (size_t i = 1; i < tensor->copies && !judge_passes_over(data, slot, row); i++) {
            const bool both_nan =
                dtype_is_nan(format, copies[0]) && dtype_is_nan(format, copies[i]);
            if (!both_nan && dtype_decode(format, copies[0]) != dtype_decode(format, copies[i])) {
                *wrong = (failure){.kind = FAILURE_UNWRITTEN, .slot = slot, .row = row};
                text_append(wrong->text, sizeof wrong->text,
                            "%s of row %zu is not repeated across its 32 bytes", slot_names[slot],
                            row);
                return false;
            }
        }
    }
    return true;
}

/* Undoes every write that an output was entitled to. */
static void undo_output(unsigned char *after, const unsigned char *before, const layout *plan,
                        slot_id slot, size_t rows) {
    const tensor_layout *tensor = &plan->tensors[slot];
    for (size_t row = 0; row < rows; row++) {
        for (size_t column = 0; column < tensor->writable;) {
            const stretch part = stretch_at(plan, tensor, row, column);
            memcpy(after + part.start, before + part.start, part.length * tensor->bytes);
            column += part.length;
        }
    }
}

static void describe_stray_write(failure *wrong, const layout *plan, uint32_t buffer, size_t at) {
    const tensor_layout scratch = {.at = plan->scratch, .bytes = 1, .pitch = plan->scratch_bytes};
    const tensor_layout *tensor = buffer == BUFFER_SCRATCH ? &scratch : &plan->tensors[buffer];
    const char *name = buffer == BUFFER_SCRATCH ? "scratch" : slot_names[buffer];
    const size_t body = (buffer == BUFFER_SCRATCH ? 1 : plan->rows) * tensor->pitch * tensor->bytes;
    *wrong = (failure){.kind = FAILURE_OUT_OF_BOUNDS};
    if (at < tensor->at.offset || at - tensor->at.offset >= body) {
        const bool early = at < tensor->at.offset;
        text_append(wrong->text, sizeof wrong->text, "byte %zu %s %s was written",
                    early ? tensor->at.offset - at : at - tensor->at.offset - body + 1,
                    early ? "before" : "after the end of", name);
        return;
    }
    const size_t element = (at - tensor->at.offset) / tensor->bytes;
    const size_t strip = plan->rows * STRIP_COLUMNS;
    wrong->slot = buffer;
    wrong->row = tensor->in_strips ? element % strip / STRIP_COLUMNS : element / tensor->pitch;
    wrong->column = tensor->in_strips ? element / strip * STRIP_COLUMNS + element % STRIP_COLUMNS
                                      : element % tensor->pitch;
    const bool in_gap = wrong->column >= tensor->writable;
    wrong->kind = in_gap ? FAILURE_OUT_OF_BOUNDS : FAILURE_INPUT_CHANGED;
    text_append(wrong->text, sizeof wrong->text, "%s %s was written at row %zu, column %zu",
                in_gap ? "the gap between the rows of" : "the input", name, (size_t)wrong->row,
                (size_t)wrong->column);
}

bool layout_unpack(batch *data, failure *wrong, const layout *plan, unsigned char *after,
                   const unsigned char *before) {
    for (slot_id slot = SLOT_FIRST_OUTPUT; slot < SLOT_COUNT; slot++) {
        unpack_output(data, plan, slot, after);
    }
    bool sound = true;
    for (slot_id slot = SLOT_FIRST_OUTPUT; slot < SLOT_COUNT; slot++) {
        sound = sound && check_copies(wrong, data, plan, slot, after);
        undo_output(after, before, plan, slot, data->rows);
    }
    const size_t scratch = plan->buffers[BUFFER_SCRATCH].start + plan->scratch.offset;
    memcpy(after + scratch, before + scratch, plan->scratch_bytes);
    for (uint32_t buffer = 0; buffer < BUFFER_COUNT; buffer++) {
        const size_t start = plan->buffers[buffer].start;
        if (memcmp(after + start, before + start, plan->buffers[buffer].bytes) != 0) {
            size_t at = 0;
            while (after[start + at] == before[start + at]) {
                at++;
            }
            describe_stray_write(wrong, plan, buffer, at);
            return false;
        }
    }
    return sound;
}
