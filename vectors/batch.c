#include "vectors/batch.h"

#include <stdlib.h>
#include <string.h>

format_id signature_format(const signature *kind, tensor_id tensor) {
    const unsigned rule = kind->op->tensors[tensor].format;
    const bool is_f32 = (rule == AS_STATE_MAX && kind->state == STATE_F32) ||
                        (rule == AS_STATE_SUM && kind->state != STATE_STORAGE);
    return rule >= FIXED ? (format_id)(rule - FIXED) : is_f32 ? FORMAT_F32 : kind->format;
}

bool batch_has(const batch *data, tensor_id tensor) {
    const tensor_spec *spec = &data->kind.op->tensors[tensor];
    return spec->name != NULL && !(spec->is_optional && data->omits_optional) &&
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

array batch_array(const batch *data, tensor_id tensor) {
    return (array){signature_format(&data->kind, tensor), extent(data, tensor, 0, AXIS_COUNT),
                   data->tensors[tensor]};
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
        if (data->kind.op->tensors[tensor].axes == 0) {
            array_set(values, 0, data->kind.op->tensors[tensor].plain);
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
