#include "vectors/batch.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

format_id signature_format_by(const signature *kind, unsigned rule) {
    if (rule >= FIXED || kind->formats[rule] > 0) {
        return (format_id)(rule >= FIXED ? rule - FIXED : kind->formats[rule] - 1U);
    }
    if (rule == AS_RESCALE) {
        return signature_format_by(kind, AS_STATE_SUM);
    }
    if (rule == AS_INDEX) {
        return FORMAT_I64;
    }
    const bool is_f32 = rule == AS_F32 || (rule == AS_STATE_MAX && kind->state == STATE_F32) ||
                        (rule == AS_STATE_SUM && kind->state != STATE_STORAGE);
    return is_f32 && kind->format != FORMAT_F64 ? FORMAT_F32 : kind->format;
}

format_id signature_format(const signature *kind, tensor_id tensor) {
    return signature_format_by(kind, kind->op->tensors[tensor].format);
}

unsigned signature_terms(const signature *kind) {
    unsigned terms = 0;
    for (tensor_id tensor = 0; tensor < kind->op->first_output; tensor++) {
        terms |= (unsigned)tensor_is_term(kind->op, tensor) << tensor;
    }
    return terms & kind->declared;
}

bool signature_asks_the_same(const signature *left, const signature *right) {
    const stage_conventions *one = &left->stage, *other = &right->stage;
    return left->op == right->op && left->format == right->format && left->state == right->state &&
           left->convention[CONVENTION_EMPTY_LSE] == right->convention[CONVENTION_EMPTY_LSE] &&
           left->convention[CONVENTION_LSE_BASE] == right->convention[CONVENTION_LSE_BASE] &&
           (left->declared ^ right->declared) % (1U << left->op->first_output) == 0 &&
           memcmp(left->formats, right->formats, sizeof left->formats) == 0 &&
           left->saturates == right->saturates && left->out_scale == right->out_scale &&
           left->magnitude == right->magnitude && left->hides_garbage == right->hides_garbage &&
           left->has_normalized_parts == right->has_normalized_parts &&
           one->takes_any_scale == other->takes_any_scale &&
           one->shares_bias == other->shares_bias && one->is_prescaled == other->is_prescaled &&
           one->mask_hides == other->mask_hides && one->adds_fill == other->adds_fill &&
           one->zeroes_hidden == other->zeroes_hidden && left->causal == right->causal &&
           left->window_keys == right->window_keys && one->cap == other->cap &&
           one->tanh == other->tanh && one->fill == other->fill &&
           left->ignored.is_declared == right->ignored.is_declared &&
           left->ignored.target == right->ignored.target && left->weights == right->weights;
}

bool batch_has(const batch *data, tensor_id tensor) {
    const tensor_spec *spec = &data->kind.op->tensors[tensor];
    return spec->name != NULL && !(spec->is_optional && data->omits_optional) &&
           !(spec->format == AS_INDEX && data->is_selected) &&
           (!spec->is_declared || (data->kind.declared >> tensor & 1U));
}

tensor_id batch_next(const batch *data, tensor_id from) {
    for (; from < MOST_TENSORS && data->kind.op->tensors[from].name != NULL; from++) {
        if (batch_has(data, from)) {
            return from;
        }
    }
    return NO_TENSOR;
}

/* The product of a tensor's sizes along the axes from `first` up to `end`. */
static size_t extent(const batch *data, tensor_id tensor, axis_id first, axis_id end) {
    size_t product = 1;
    for (axis_id axis = first; axis < end; axis++) {
        product *= tensor_has_axis(data->kind.op, tensor, axis) ? data->size[axis] : 1;
    }
    return product;
}

size_t batch_width(const batch *data, tensor_id tensor) {
    return extent(data, tensor, AXIS_ROWS + 1, AXIS_COUNT);
}

size_t batch_output_width(const batch *data) {
    size_t total = 0;
    FOR_OUTPUTS(tensor, data) {
        total += batch_width(data, tensor);
    }
    return total;
}

size_t batch_input_width(const batch *data) {
    size_t widest = 0;
    FOR_INPUTS(tensor, data) {
        const size_t width =
            data->kind.op->tensors[tensor].axes & COLUMNS || tensor == LEADING_INPUT
                ? batch_width(data, tensor)
                : 0;
        widest = width > widest ? width : widest;
    }
    return widest;
}

array batch_array(const batch *data, tensor_id tensor) {
    return (array){signature_format(&data->kind, tensor), extent(data, tensor, 0, AXIS_COUNT),
                   data->tensors[tensor]};
}

double batch_plain(const batch *data, tensor_id tensor) {
    const tensor_spec *spec = &data->kind.op->tensors[tensor];
    const format_id format = signature_format(&data->kind, tensor);
    if (format == FORMAT_BOOL) {
        return !data->kind.stage.mask_hides;
    }
    return dtype_is_integer(format) ? fmin(spec->plain, (double)data->columns) : spec->plain;
}

static bool allocate(batch *data, tensor_id first, tensor_id end) {
    size_t count = 1;
    for (axis_id axis = 0; axis < AXIS_COUNT; axis++) {
        if (__builtin_mul_overflow(count, data->size[axis] > 0 ? data->size[axis] : 1, &count)) {
            return false;
        }
    }
    FOR_TENSORS_IN(tensor, data, first, end) {
        array values = batch_array(data, tensor);
        values.data = data->tensors[tensor] =
            calloc(values.count > 0 ? values.count : 1, dtypes[values.format].bytes);
        if (values.data == NULL) {
            return false;
        }
        const tensor_spec *spec = &data->kind.op->tensors[tensor];
        if (spec->axes == 0 || (spec->is_declared && batch_plain(data, tensor) != 0)) {
            array_fill(values, dtype_encode(values.format, batch_plain(data, tensor)));
        }
    }
    return true;
}

static void release(batch *data, tensor_id first) {
    for (tensor_id tensor = first; tensor < MOST_TENSORS; tensor++) {
        free(data->tensors[tensor]);
        data->tensors[tensor] = NULL;
    }
}

bool batch_allocate_inputs(batch *data) {
    return allocate(data, 0, data->kind.op->first_output);
}

bool batch_allocate_outputs(batch *data) {
    return allocate(data, data->kind.op->first_output, NO_TENSOR);
}

void batch_free_outputs(batch *data) {
    release(data, data->kind.op->first_output);
}

void batch_free(batch *data) {
    release(data, 0);
}

batch batch_rows(const batch *data, size_t first, size_t count) {
    batch view = *data;
    view.rows = count;
    FOR_TENSORS(tensor, data) {
        if (data->tensors[tensor] != NULL && tensor_has_axis(data->kind.op, tensor, AXIS_ROWS)) {
            view.tensors[tensor] =
                array_slice(batch_array(data, tensor), first * batch_width(data, tensor), 0).data;
        }
    }
    return view;
}

static batch keep_before(batch view, tensor_id end) {
    memset(view.tensors + end, 0, (MOST_TENSORS - end) * sizeof *view.tensors);
    return view;
}

batch batch_inputs(const batch *data) {
    return keep_before(*data, data->kind.op->first_output);
}

batch batch_sizes(const batch *data) {
    return keep_before(*data, 0);
}

void batch_copy(const batch *to, size_t at, const batch *from, size_t first, axis_id axis,
                size_t count) {
    FOR_TENSORS(tensor, to) {
        char *target = to->tensors[tensor];
        const char *source = from->tensors[tensor];
        if (target == NULL || source == NULL) {
            continue;
        }
        if (!tensor_has_axis(to->kind.op, tensor, axis)) {
            memmove(target, source, array_bytes(batch_array(to, tensor)));
            continue;
        }
        const size_t step = extent(to, tensor, axis + 1, AXIS_COUNT) *
                            dtypes[signature_format(&to->kind, tensor)].bytes;
        for (size_t i = 0, outer = extent(to, tensor, 0, axis); i < outer; i++) {
            memmove(target + (i * to->size[axis] + at) * step,
                    source + (i * from->size[axis] + first) * step, count * step);
        }
    }
}

bool batch_repeat(batch *copy, const batch *data, size_t rows) {
    *copy = batch_sizes(data);
    copy->rows = rows;
    FOR_TENSORS(tensor, data) {
        if (data->tensors[tensor] != NULL && !allocate(copy, tensor, tensor + 1)) {
            return false;
        }
    }
    for (size_t row = 0; row < rows && data->rows > 0; row += data->rows) {
        batch_copy(copy, row, data, 0, AXIS_ROWS,
                   rows - row < data->rows ? rows - row : data->rows);
    }
    return true;
}
