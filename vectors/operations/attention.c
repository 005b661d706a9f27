#include "vectors/operations/attention.h"

key_range attention_visible(const batch *row, size_t query) {
    const signature *kind = &row->kind;
    const int64_t keys = (int64_t)row->columns;
    const int64_t after[] = {[CAUSAL_NO] = keys,
                             [CAUSAL_TOP_LEFT] = (int64_t)query + 1,
                             [CAUSAL_BOTTOM_RIGHT] = (int64_t)(query - row->queries) + 1 + keys};
    const int64_t length = stage_takes(kind, TERM_LENGTHS)
                               ? (int64_t)array_value(stage_array(row, TERM_LENGTHS), 0)
                               : keys;
    const int64_t first =
        kind->window_keys > 0 ? after[kind->causal] - (int64_t)kind->window_keys : 0;
    const int64_t end = after[kind->causal] < length ? after[kind->causal] : length;
    return end > 0 && first < end ? (key_range){first > 0 ? (size_t)first : 0, (size_t)end}
                                  : (key_range){0, 0};
}

batch attention_view(const batch *row, size_t head, size_t query, key_range keys) {
    const size_t place[AXIS_COUNT] = {[AXIS_HEADS] = head,
                                      [AXIS_KEY_HEADS] = head / (row->heads / row->key_heads),
                                      [AXIS_QUERIES] = query,
                                      [AXIS_COLUMNS] = keys.first};
    batch view = *row;
    FOR_TENSORS(tensor, row) {
        size_t first = 0;
        for (axis_id axis = 0; axis < AXIS_COUNT; axis++) {
            first = tensor_has_axis(row->kind.op, tensor, axis)
                        ? first * row->size[axis] + place[axis]
                        : first;
        }
        view.tensors[tensor] = row->tensors[tensor] == NULL
                                   ? NULL
                                   : array_slice(batch_array(row, tensor), first, 0).data;
    }
    view.heads = view.key_heads = view.queries = 1;
    view.columns = keys.end - keys.first;
    view.is_one_query = true;
    view.kind.causal = CAUSAL_NO;
    view.kind.window_keys = 0;
    view.kind.declared &= ~(1U << (ATTENTION_TERMS + TERM_LENGTHS));
    view.tensors[ATTENTION_TERMS + TERM_LENGTHS] = NULL;
    return view;
}

static batch query_of(const batch *row, size_t i) {
    const size_t query = i % row->queries;
    return attention_view(row, i / row->queries, query, attention_visible(row, query));
}

enum { OF_QUERIES = ROWS | HEADS | QUERIES, OF_KEYS = ROWS | KEY_HEADS | COLUMNS };

const operation attention_operation = {
    .name = "attention",
    .summary = "softmax(scale q k) v, for heads of queries",
    .tensors =
        {[ATTENTION_Q] = {"q", .axes = OF_QUERIES | DIM},
         [ATTENTION_K] = {"k", .axes = OF_KEYS | DIM, .format = AS_KEYS},
         [ATTENTION_V] = {"v", .axes = OF_KEYS | DIM, .format = AS_KEYS},
         STAGE_TENSORS_ALONG(OF_QUERIES | COLUMNS, HEADS),

         [ATTENTION_K_SCALE] = {"k_scale", .format = AS_F32, .is_declared = true, .plain = 1},
         [ATTENTION_V_SCALE] = {"v_scale", .format = AS_F32, .is_declared = true, .plain = 1},
         [ATTENTION_O] = {"o", .axes = OF_QUERIES | DIM, .format = AS_OUTPUT},
         [ATTENTION_LSE] = {"lse", .axes = OF_QUERIES, .format = AS_F32, .is_declared = true}},
    .first_output = ATTENTION_O,
    .logits = ATTENTION_TERMS + TERM_BIAS, /* for its axes: the logits are in no tensor */
    .main = ATTENTION_O,
    .stage = ATTENTION_TERMS,
    .traits = OP_SUMS | OP_LINEAR | OP_ON_REQUEST,
    .conventions = 1 << CONVENTION_MASKED_ROW | 1 << CONVENTION_SUBNORMALS |
                   1 << CONVENTION_LSE_BASE | 1 << CONVENTION_EMPTY_LSE,
    .golden = attention_golden,
    .plan = attention_plan,
    .query = query_of,
    .generate = attention_generate};
