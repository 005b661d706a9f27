/* merge_attention and merge_partials, `block`: one block a row. It puts the parts' weights in
 * shared memory, and then each thread sums its columns over the parts. */
#pragma once

#include "kernels/parts/shape.h"
#include "kernels/state/stored.h"

/* Parts are summed in 16 groups of 16, so no sum is more than 30 additions deep. */
constexpr int PARTS_IN_GROUP = 16;
constexpr int MAX_PARTS = PARTS_IN_GROUP * PARTS_IN_GROUP;

/* Not 0: a part whose weight underflows still counts if its output is NaN or infinite. */
constexpr float WEIGHT_OF_EMPTY = -1;

/* A part with a log-sum-exp is one whose sum is 1. */
template <typename A>
__device__ inline state<A> part_state(const rowcert_call &call, const stored_states &states,
                                      int64_t row, int part, choices chosen) {
    if (call.lse_in == nullptr) {
        return states.load<A>(row, part);
    }
    const A lse = static_cast<const A *>(call.lse_in)[row * call.parts + part];
    return {lse == INFINITY && chosen.empty != empty_marker::minus_infinity ? A(-INFINITY) : lse,
            1};
}

/* Fills weights[0, parts), which are divided by the sum so that no partial sum overflows early.
 * Returns the merged state. */
template <typename A, typename Read>
__device__ inline state<A> block_weigh(A *weights, int parts, Read read, choices chosen) {
    state<A> whole = state_empty<A>();
    for (int part = int(threadIdx.x); part < parts; part += int(blockDim.x)) {
        whole.max = larger(whole.max, read(part).max);
    }
    whole.max = block_max(whole.max);
    for (int part = int(threadIdx.x); part < parts; part += int(blockDim.x)) {
        const A gap = read(part).max - shift_for(whole.max);
        weights[part] = chosen.base_2 ? exp2(gap) : exponential(gap);
        whole.sum += weights[part] * read(part).sum;
    }
    whole.sum = block_sum(whole.sum);
    for (int part = int(threadIdx.x); part < parts; part += int(blockDim.x)) {
        const A share = chosen.normalized_parts ? weights[part] * read(part).sum : weights[part];
        weights[part] = read(part).max == -INFINITY ? WEIGHT_OF_EMPTY : share / whole.sum;
    }
    return whole;
}

template <typename A, typename T>
__device__ inline A weighted_sum(const A *weights, int parts, const T *outputs, int64_t step) {
    A total = 0;
    for (int first = 0; first < parts; first += PARTS_IN_GROUP) {
        A group = 0;
        for (int part = first; part < parts && part < first + PARTS_IN_GROUP; part++) {
            if (weights[part] != WEIGHT_OF_EMPTY) {
                const A output = A(outputs[part * step]);
                group += weights[part] == 0 && fabs(output) == INFINITY ? output
                                                                        : weights[part] * output;
            }
        }
        total += group;
    }
    return total;
}

template <typename T, typename A = precise<T>>
__global__ void merge_parts_kernel(rowcert_call whole_call, stored_states given, tensor output,
                                   choices chosen) {
    const rowcert_call &call = in_memory(whole_call);
    const stored_states &states = in_memory(given);
    const tensor &y = in_memory(output);
    SHARED(A, weights, MAX_PARTS);
    const int parts = int(call.parts);
    for (int64_t row = blockIdx.x; row < call.rows; row += gridDim.x) {
        const auto read = [&](int part) { return part_state<A>(call, states, row, part, chosen); };
        const state<A> whole = block_weigh(weights, parts, read, chosen);
        const bool is_empty = whole.max == -INFINITY;
        if (threadIdx.x == 0 && call.lse != nullptr) {
            const A marker = chosen.empty == empty_marker::plus_infinity ? INFINITY : -INFINITY;
            static_cast<A *>(call.lse)[row] =
                is_empty ? marker
                         : whole.max + (chosen.base_2 ? log2(whole.sum) : logarithm(whole.sum));
        }
        __syncthreads();
        const bool gives_nan = is_empty && call.lse == nullptr && !chosen.zero_masked;
        for (int64_t at = threadIdx.x; at < call.columns; at += blockDim.x) {
            const A mean = weighted_sum(weights, parts, x_row<T>(call, row) + at, call.columns);
            y.store(row, at,
                    gives_nan              ? A(NAN)
                    : chosen.out_scale > 0 ? mean * A(chosen.out_scale)
                                           : mean,
                    chosen.saturates);
        }
        __syncthreads(); /* before the next row's weights */
    }
}

template <typename T> const char *merge_parts_block(const rowcert_call &call, choices chosen) {
    return launch(merge_parts_kernel<T>, grid_for(call.rows), block_of(call.columns, 256), call,
                  stored_states(call), tensor(call, "y"), chosen);
}
