/* One query of fused attention: where its tensors lie, and which keys it sees. */
#pragma once

#include "kernels/fused/stage.h"
#include "kernels/module/variant.h"

/* A block takes a query, and so many keys at a time. Each thread has a few of its dimensions. */
constexpr int KEY_TILE = 64, DIMS_A_THREAD = 4;

struct attention_call {
    stage_terms terms;
    tensor q, k, v, o, lse;
    int64_t batch, heads, key_heads, queries, keys, dim;
    double k_scale, v_scale;
    choices chosen;

    attention_call(const rowcert_call &call, choices own)
        : terms(call), q(call, "q"), k(call, "k"), v(call, "v"), o(call, "o"), lse(call, "lse"),
          batch(call.rows), heads(size(call, "q", 1)), key_heads(size(call, "k", 1)),
          queries(size(call, "q", 2)), keys(call.columns), dim(size(call, "q", 3)),
          k_scale(stage_terms::parameter(call, "k_scale", 1)),
          v_scale(stage_terms::parameter(call, "v_scale", 1)), chosen(own) {}

    static int64_t size(const rowcert_call &call, const char *name, int axis) {
        return rowcert_find_tensor(&call, name)->shape[axis];
    }

    __host__ __device__ int64_t query_count() const {
        return batch * heads * queries;
    }
};

template <typename A> struct attention_query {
    const attention_call &all;
    int64_t row, place; /* in the batch, and among that row's queries of all heads */
    int64_t key_row, key_head;
    int64_t first, end; /* of the keys that it sees */
    A slope, sink;

    __device__ attention_query(const attention_call &call, int64_t number)
        : all(call), row(number / (call.heads * call.queries)),
          place(number % (call.heads * call.queries)), key_row(row),
          key_head(place / call.queries / (call.heads / call.key_heads)) {
        const stage_terms &terms = call.terms;
        const int64_t head = place / call.queries, i = place % call.queries;
        const causality causal = call.chosen.causal;
        const int64_t last = causal == causality::none       ? call.keys - 1
                             : causal == causality::top_left ? i
                                                             : i + call.keys - call.queries;
        const int64_t length =
            terms.lengths.data != nullptr ? terms.lengths.at<int32_t>(row) : call.keys;
        first = call.chosen.window > 0 && last > call.chosen.window ? last - call.chosen.window : 0;
        end = last < length ? last + 1 : length;
        slope = terms.slope.data != nullptr ? terms.slope.at<float>(head) : 1;
        sink = terms.sink.data != nullptr ? terms.sink.at<float>(head) : -INFINITY;
    }

    __device__ A of_key(const tensor &keyed, int64_t key, int64_t d) const {
        return keyed.load<A>(key_row, (key_head * all.keys + key) * all.dim + d);
    }

    __device__ A score(int64_t key, int64_t dim) const {
        A sum = 0;
        for (int64_t d = 0; d < dim; d++) {
            sum += all.q.load<A>(row, place * all.dim + d) * of_key(all.k, key, d);
        }
        return sum * A(all.k_scale);
    }

    __device__ A logit(int64_t key) const {
        return all.terms.logit(row, place * all.keys + key, slope,
                               [&] { return score(key, all.dim); });
    }
};
