#include "harness/run/call.h"

static void add_axis(rowcert_tensor *view, size_t size, size_t stride) {
    view->shape[view->rank] = (int64_t)size;
    view->strides[view->rank++] = (int64_t)stride;
}

static void set_shape(rowcert_tensor *view, const call_layout *plan, tensor_id tensor) {
    const tensor_layout *laid = &plan->tensors[tensor];
    if (laid->in_strips) {
        add_axis(view, laid->writable / STRIP_COLUMNS, plan->rows * STRIP_COLUMNS);
        add_axis(view, plan->rows, STRIP_COLUMNS);
        add_axis(view, STRIP_COLUMNS, 1);
        return;
    }
    for (axis_id axis = 0; axis < AXIS_COUNT; axis++) {
        if (tensor_has_axis(operations[plan->op], tensor, axis)) {
            add_axis(view, axis == AXIS_COLUMNS ? plan->padded_columns : plan->size[axis], 1);
        }
    }
    if (laid->copies > 1) {
        add_axis(view, laid->copies, 1);
    }
    for (int64_t i = view->rank - 1; i > 0; i--) {
        view->strides[i - 1] = i == 1 ? (int64_t)laid->pitch : view->shape[i] * view->strides[i];
    }
}

static void *data_of(const rowcert_call *call, const char *name) {
    const rowcert_tensor *found = rowcert_find_tensor(call, name);
    return found != NULL ? found->data : NULL;
}

void call_make(plugin_call *made, const call_layout *plan, void *const addresses[BUFFER_COUNT],
               const void *context) {
    const operation *op = operations[plan->op];
    const tensor_id y = operation_tensor(op, "y");
    rowcert_call *call = &made->call;
    *call = (rowcert_call){.rows = (int64_t)plan->rows,
                           .columns = (int64_t)plan->columns,
                           .parts = (int64_t)plan->parts,
                           .stride = (int64_t)plan->tensors[LEADING_INPUT].pitch,
                           .y_stride = y != NO_TENSOR ? (int64_t)plan->tensors[y].pitch : 0,
                           .padded_columns = (int64_t)plan->padded_columns,
                           .scratch = addresses[BUFFER_SCRATCH],
                           .context = context,
                           .tensors = made->tensors,
                           .parameters = made->parameters};
    for (tensor_id tensor = 0; tensor < MOST_TENSORS; tensor++) {
        const tensor_layout *laid = &plan->tensors[tensor];
        const char *name = op->tensors[tensor].name;
        if (laid->at.present) {
            rowcert_tensor *view = &made->tensors[call->tensor_count++];
            *view = (rowcert_tensor){
                .name = name, .dtype = dtypes[laid->format].name, .data = addresses[tensor]};
            set_shape(view, plan, tensor);
        } else if (laid->copies > 0) {
            made->parameters[call->parameter_count++] = (rowcert_parameter){name, laid->value};
        }
    }
    if (operation_has(op, OP_SELECTS)) {
        made->parameters[call->parameter_count++] =
            (rowcert_parameter){axis_names[AXIS_K], (double)plan->k};
    }
    call->x = data_of(call, "x");
    call->max_in = data_of(call, "max_in");
    call->sum_in = data_of(call, "sum_in");
    call->lse_in = data_of(call, "lse_in");
    call->y = data_of(call, "y");
    call->max = data_of(call, "max");
    call->sum = data_of(call, "sum");
    call->rescale = data_of(call, "rescale");
    call->tile_max = data_of(call, "tile_max");
    call->lse = data_of(call, "lse");
}
