#include "vectors/operations/topk.h"

static const char *refusal(const batch *data) {
    const array bias = batch_array(data, TOPK_BIAS);
    for (size_t i = 0; batch_has(data, TOPK_BIAS) && bias.data != NULL && i < bias.count; i++) {
        if (!isfinite(array_value(bias, i))) {
            return "a bias for choosing must be finite; a large negative one bars its column";
        }
    }
    return NULL;
}

const operation topk_operation = {
    .name = "topk",
    .summary = "the indices of the k largest entries, and their weights",
    .tensors = {[TOPK_X] = {"x", .axes = ROWS | COLUMNS},
                [TOPK_BIAS] = TERM("bias", .axes = ROWS | COLUMNS, .format = AS_BIAS),
                [TOPK_INDEX] = {"index", .axes = ROWS | TOP_K, .format = AS_INDEX},
                [TOPK_WEIGHT] = {"weight", .axes = ROWS | TOP_K, .format = AS_F32}},
    .first_output = TOPK_INDEX,
    .main = TOPK_WEIGHT,
    .traits = OP_SUMS | OP_PROBABILITIES | OP_ON_REQUEST,
    .conventions = 1 << CONVENTION_TIES | 1 << CONVENTION_NAN | 1 << CONVENTION_SUBNORMALS |
                   1 << CONVENTION_MASKED_ROW,
    .golden = topk_golden,
    .plan = topk_plan,
    .draw = topk_draw,
    .mixed = argmax_mixed,
    .hunt = topk_hunt,
    .refusal = refusal};
