#include "vectors/operations/cross_entropy.h"

#include "reference/cross_entropy.h"
#include "reference/rounding.h"
#include "vectors/golden.h"

#include <stdlib.h>

static const char *find_gradient(const golden_question *asked, loss_row question, size_t target) {
    answer *of_entry = calloc(question.row.length + 1, sizeof *of_entry);
    if (of_entry == NULL) {
        return GOLDEN_NO_MEMORY;
    }
    const bool is_settled =
        reference_cross_entropy_gradient(of_entry, golden_format(asked, LOSS_DX).format, question);
    for (size_t i = 0; i < asked->row.columns; i++) {
        asked->answers[LOSS_DX][i] =
            of_entry[i == target ? question.row.length : asked->x.which[i]];
    }
    free(of_entry);
    return golden_outcome(is_settled);
}

static const char *golden(const golden_question *asked) {
    const batch *row = &asked->row;
    if (cross_entropy_is_ignored(row)) {
        FOR_OUTPUTS(tensor, row) {
            rounding_fill(asked->answers[tensor], batch_width(row, tensor),
                          golden_format(asked, tensor).format, KIND_FINITE);
        }
        return NULL;
    }
    const size_t target = (size_t)batch_value(row, LOSS_TARGET, 0);
    const loss_row question = {asked->logits,
                               asked->top,
                               asked->x.which[target],
                               (uint32_t)row->columns,
                               dyadic_of(batch_parameter(row, LOSS_SMOOTHING, 0)),
                               dyadic_of(batch_parameter(row, LOSS_Z_LOSS, 0))};
    const char *error = golden_outcome(reference_cross_entropy(
        asked->answers[LOSS_VALUE], golden_format(asked, LOSS_VALUE).format, question));
    return error == NULL && batch_has(row, LOSS_DX) ? find_gradient(asked, question, target)
                                                    : error;
}

static const char *refusal(const batch *data) {
    const double smoothing = batch_parameter(data, LOSS_SMOOTHING, 0);
    const double z_loss = batch_parameter(data, LOSS_Z_LOSS, 0);
    if (!(smoothing >= 0 && smoothing <= 1)) {
        return "smoothing must be from 0 to 1";
    }
    if (!(z_loss >= 0 && z_loss < INFINITY)) {
        return "z_loss must be finite, and not negative";
    }
    for (size_t row = 0; data->tensors[LOSS_TARGET] != NULL && row < data->rows; row++) {
        const double target = batch_value(data, LOSS_TARGET, row);
        if ((target < 0 || target >= (double)data->columns) &&
            !signature_ignores(&data->kind, target)) {
            return "each target must be a column, counted from 0, or the declared ignore-index";
        }
    }
    return NULL;
}

const operation cross_entropy_operation = {
    .name = "cross_entropy",
    .summary = "logsumexp(x) - x[target], and its gradient by x",
    .tensors = {[LOSS_X] = {"x", .axes = ROWS | COLUMNS},
                [LOSS_TARGET] = {"target", .axes = ROWS, .format = FIXED + FORMAT_I64,
                                 .is_column = true},
                STAGE_TENSORS,
                [LOSS_SMOOTHING] = TERM("smoothing", .format = AS_F32),
                [LOSS_Z_LOSS] = TERM("z_loss", .format = AS_F32),
                [LOSS_VALUE] = {"loss", .axes = ROWS, .format = AS_F32},
                [LOSS_DX] = {"dx", .axes = ROWS | COLUMNS, .format = AS_OUTPUT, .is_declared = true,
                             .overwrites = "x"}},
    .first_output = LOSS_VALUE,
    .main = LOSS_VALUE,
    .stage = LOSS_TERMS,
    .traits = OP_SUMS | OP_PLAIN_SUM | OP_LOGARITHM | OP_GRADIENT | OP_ON_REQUEST,
    .conventions = 1 << CONVENTION_SUBNORMALS,
    .golden = golden,
    .plan = cross_entropy_plan,
    .draw = cross_entropy_draw,
    .hunt = cross_entropy_hunt,
    .refusal = refusal};
