#include "harness/run/layout.h"

#include "harness/base/text.h"
#include "vectors/random.h"

#include <math.h>
#include <string.h>

enum { REPEATED_STATE_BYTES = 32, BUFFER_ALIGNMENT = 256 };

static size_t round_up(size_t size, size_t multiple) {
    return (size + multiple - 1) / multiple * multiple;
}

static size_t rows_of(const tensor_layout *laid, size_t rows) {
    return laid->is_shared ? 1 : rows;
}

/* How far tensors are from dense and aligned, in units of the claimed alignment. */
typedef struct {
    size_t padding;
    size_t gap[2], shift[2]; /* of inputs, and of outputs */
    bool is_uneven;          /* each input that has a stride of its own gets another gap */
} slack;

/* Outputs lie like inputs for about half of all shapes, since kernels treat that case apart. */
static slack slack_of(const batch *data, unsigned placement) {
    static const size_t gaps[] = {1, 2, 3, 8, 16, 61};
    random_stream draw = random_branch((random_stream){data->columns}, placement);
    slack extra = {0};
    const bool alike = random_below(&draw, 2) == 0;
    extra.is_uneven = !alike;
    for (int side = 0; side < 2; side++) {
        const size_t gap = gaps[random_below(&draw, sizeof gaps / sizeof *gaps)];
        const size_t shift = 1 + 2 * random_below(&draw, 2);
        const bool copied = side == 1 && alike;
        extra.gap[side] = placement & PLACED_STRIDED ? (copied ? extra.gap[0] : gap) : 0;
        extra.shift[side] = placement & PLACED_UNALIGNED ? (copied ? extra.shift[0] : shift) : 0;
    }
    if (placement & PLACED_PADDED) {
        extra.padding = round_up(data->columns + 1, STRIP_COLUMNS) - data->columns;
    }
    return extra;
}

/* Tensors with the same axes may have one stride, so it must keep the narrowest of them aligned. */
static size_t stride_unit(const batch *data, tensor_id own, size_t alignment) {
    const operation *op = data->kind.op;
    size_t unit = 1;
    FOR_TENSORS(tensor, data) {
        const size_t elements = alignment / dtypes[signature_format(&data->kind, tensor)].bytes;
        const bool is_alike = op->tensors[tensor].axes == op->tensors[own].axes &&
                              (tensor < op->first_output) == (own < op->first_output);
        unit = is_alike && elements > unit ? elements : unit;
    }
    return unit;
}

static tensor_layout plan_tensor(tensor_id tensor, const batch *data, const contract *claim,
                                 const slack *extra, size_t guard) {
    const tensor_spec *spec = &data->kind.op->tensors[tensor];
    const format_id format = signature_format(&data->kind, tensor);
    const unsigned bytes = dtypes[format].bytes;
    const size_t width = batch_width(data, tensor);
    const size_t aligned = claim->alignment > bytes ? claim->alignment : bytes;
    const int side = tensor >= data->kind.op->first_output;
    tensor_layout laid = {
        .at = {true, tensor, guard + extra->shift[side] * aligned % BUFFER_ALIGNMENT},
        .format = format,
        .bytes = bytes,
        .is_shared = !(spec->axes & ROWS),
        .copies =
            claim->repeated_state && tensor_is_of_a_state(spec) ? REPEATED_STATE_BYTES / bytes : 1};
    laid.pitch = laid.writable = width * laid.copies;
    if (spec->axes & (COLUMNS | DIM)) {
        laid.in_strips = claim->nz_layout;
        laid.pitch = laid.writable =
            round_up(width + extra->padding, laid.in_strips ? STRIP_COLUMNS : 1);
        if (extra->gap[side] > 0) {
            const size_t unit = stride_unit(data, tensor, claim->alignment);
            /* A call has one stride for both tensors of a state. */
            const bool is_apart = extra->is_uneven && side == 0 && !tensor_is_of_a_state(spec);
            const size_t gap = extra->gap[side] + (is_apart ? tensor - LEADING_INPUT : 0);
            laid.pitch = round_up(laid.pitch, unit) + gap * unit;
        }
    }
    return laid;
}

static void add_buffer(layout *plan, uint32_t buffer, size_t bytes) {
    plan->buffers[buffer].used = true;
    plan->buffers[buffer].start = plan->image_bytes;
    plan->buffers[buffer].bytes = bytes;
    plan->image_bytes += round_up(bytes, BUFFER_ALIGNMENT);
}

layout layout_plan(const batch *data, const contract *claim, unsigned placement, bool guarded) {
    const operation *op = data->kind.op;
    const slack extra = slack_of(data, placement);
    layout plan = {.call.op = operation_index(op), .guard = guarded ? GUARD_BYTES : 0};
    memcpy(plan.call.size, data->size, sizeof data->size);
    plan.call.padded_columns =
        round_up(data->columns + extra.padding, claim->nz_layout ? STRIP_COLUMNS : 1);
    FOR_TENSORS(tensor, data) {
        const tensor_id home = operation_tensor(op, op->tensors[tensor].overwrites);
        tensor_layout *laid = &plan.call.tensors[tensor];
        if (op->tensors[tensor].axes == 0) {
            *laid = (tensor_layout){.copies = 1, .value = batch_value(data, tensor, 0)};
        } else if ((placement & PLACED_IN_PLACE) && home != NO_TENSOR && batch_has(data, home)) {
            *laid = plan.call.tensors[home];
        } else {
            *laid = plan_tensor(tensor, data, claim, &extra, plan.guard);
            /* A memory checker should see the end of the last row as the end of the tensor. */
            const size_t spare = guarded || data->rows == 0 ? 0 : laid->pitch - laid->writable;
            const size_t bytes = laid->at.offset +
                                 (rows_of(laid, data->rows) * laid->pitch - spare) * laid->bytes +
                                 plan.guard;
            add_buffer(&plan, tensor, bytes > 0 ? bytes : 1);
        }
    }
    return plan;
}

void layout_add_scratch(layout *plan, size_t bytes) {
    if (bytes > 0) {
        plan->call.tensors[BUFFER_SCRATCH] = (tensor_layout){
            .at = {true, BUFFER_SCRATCH, plan->guard}, .bytes = 1, .writable = bytes};
        add_buffer(plan, BUFFER_SCRATCH, bytes + 2 * plan->guard);
    }
}

/* A row is contiguous in memory for so many elements at a time. */
static size_t stretch_of(const tensor_layout *laid) {
    return laid->in_strips ? STRIP_COLUMNS : laid->writable;
}

/* Where in an image the stretch from `column` starts. */
static size_t start_of(const layout *plan, const tensor_layout *laid, size_t row, size_t column) {
    const size_t element =
        laid->in_strips ? column * plan->call.rows + row * STRIP_COLUMNS : row * laid->pitch;
    return plan->buffers[laid->at.buffer].start + laid->at.offset + element * laid->bytes;
}

/* Copies an input into an image, or an output out of it. */
static void transfer(unsigned char *image, const layout *plan, const batch *data,
                     tensor_id tensor) {
    const tensor_layout *laid = &plan->call.tensors[tensor];
    const size_t width = batch_width(data, tensor), stretch = stretch_of(laid);
    const bool is_input = tensor < data->kind.op->first_output;
    for (size_t row = 0; laid->at.present && row < rows_of(laid, data->rows); row++) {
        for (size_t column = 0; column < width; column += stretch) {
            unsigned char *placed = image + start_of(plan, laid, row, column);
            void *dense = (char *)data->tensors[tensor] + (row * width + column) * laid->bytes;
            const size_t bytes =
                (width - column < stretch ? width - column : stretch) * laid->bytes;
            for (size_t copy = 0; copy < (is_input ? laid->copies : 1); copy++) {
                memcpy(is_input ? placed + copy * bytes : dense, is_input ? dense : placed, bytes);
            }
        }
    }
}

void layout_pack(unsigned char *image, const layout *plan, const batch *data, int poison) {
    memset(image, poison, plan->image_bytes);
    FOR_INPUTS(tensor, data) {
        transfer(image, plan, data, tensor);
    }
}

/* The copies of a repeated state must be the same value as the first, which is judged. */
static bool check_copies(failure *wrong, const batch *data, const layout *plan, tensor_id tensor,
                         const unsigned char *after) {
    const tensor_layout *laid = &plan->call.tensors[tensor];
    for (size_t row = 0; laid->copies > 1 && row < data->rows; row++) {
        double copies[REPEATED_STATE_BYTES];
        dtype_decode_row(copies, laid->format, after + start_of(plan, laid, row, 0), laid->copies);
        for (size_t i = 1; i < laid->copies && !judge_ignores(data, tensor, row); i++) {
            if (copies[0] != copies[i] && !(isnan(copies[0]) && isnan(copies[i]))) {
                *wrong = (failure){.kind = FAILURE_UNWRITTEN, .tensor = tensor, .row = row};
                text_append(wrong->text, sizeof wrong->text,
                            "%s of row %zu is not repeated across its 32 bytes",
                            data->kind.op->tensors[tensor].name, row);
                return false;
            }
        }
    }
    return true;
}

/* Undoes every write that an output was entitled to. */
static void undo_output(unsigned char *after, const unsigned char *before, const layout *plan,
                        tensor_id tensor, size_t rows) {
    const tensor_layout *laid = &plan->call.tensors[tensor];
    for (size_t row = 0; row < rows; row++) {
        for (size_t column = 0; column < laid->writable; column += stretch_of(laid)) {
            const size_t start = start_of(plan, laid, row, column);
            memcpy(after + start, before + start, stretch_of(laid) * laid->bytes);
        }
    }
}

static void describe_stray_write(failure *wrong, const layout *plan, uint32_t buffer, size_t at) {
    const tensor_layout *laid = &plan->call.tensors[buffer];
    const bool is_scratch = buffer == BUFFER_SCRATCH;
    const char *name = is_scratch ? "scratch" : operations[plan->call.op]->tensors[buffer].name;
    const size_t body =
        is_scratch ? laid->writable : rows_of(laid, plan->call.rows) * laid->pitch * laid->bytes;
    *wrong = (failure){.kind = FAILURE_OUT_OF_BOUNDS};
    if (at < laid->at.offset || at - laid->at.offset >= body) {
        const bool early = at < laid->at.offset;
        text_append(wrong->text, sizeof wrong->text, "byte %zu %s %s was written",
                    early ? laid->at.offset - at : at - laid->at.offset - body + 1,
                    early ? "before" : "after the end of", name);
        return;
    }
    const size_t element = (at - laid->at.offset) / laid->bytes;
    const size_t strip = plan->call.rows * STRIP_COLUMNS;
    wrong->tensor = buffer;
    wrong->row = laid->in_strips ? element % strip / STRIP_COLUMNS : element / laid->pitch;
    wrong->column = laid->in_strips ? element / strip * STRIP_COLUMNS + element % STRIP_COLUMNS
                                    : element % laid->pitch;
    const bool in_gap = wrong->column >= laid->writable;
    wrong->kind = in_gap ? FAILURE_OUT_OF_BOUNDS : FAILURE_INPUT_CHANGED;
    text_append(wrong->text, sizeof wrong->text, "%s %s was written at row %zu, column %zu",
                in_gap ? "the gap between the rows of" : "the input", name, (size_t)wrong->row,
                (size_t)wrong->column);
}

bool layout_unpack(batch *data, failure *wrong, const layout *plan, unsigned char *after,
                   const unsigned char *before) {
    FOR_OUTPUTS(tensor, data) {
        transfer(after, plan, data, tensor);
    }
    bool sound = true;
    FOR_OUTPUTS(tensor, data) {
        sound = sound && check_copies(wrong, data, plan, tensor, after);
        undo_output(after, before, plan, tensor, data->rows);
    }
    undo_output(after, before, plan, BUFFER_SCRATCH, 1);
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
