/* merge_attention, `block`: one block a row. It puts the parts' weights in shared memory, and then
 * each thread sums its columns over the parts. */
#pragma once

#include "kernels/module/variant.h"
#include "kernels/parts/online.h"
#include "kernels/parts/shape.h"

/* Parts are summed in 16 groups of 16, so no sum is more than 30 additions deep. */
constexpr int PARTS_IN_GROUP = 16;
constexpr int MAX_PARTS = PARTS_IN_GROUP * PARTS_IN_GROUP;

/* Not 0: a part whose weight underflows still counts if its output is NaN or infinite. */
constexpr float WEIGHT_OF_EMPTY = -1;

__device__ inline float part_lse(float given, choices chosen) {
    return given == INFINITY && chosen.empty != empty_marker::minus_infinity ? -INFINITY : given;
}

/* Fills weights[0, parts), which sum to 1 so that no partial sum overflows early. Returns the
 * merged log-sum-exp. */
__device__ inline float block_weigh(float *weights, const float *lse, int parts, choices chosen) {
    float max = -INFINITY, sum = 0;
    for (int part = int(threadIdx.x); part < parts; part += int(blockDim.x)) {
        max = larger(max, part_lse(lse[part], chosen));
    }
    max = block_max(max);
    for (int part = int(threadIdx.x); part < parts; part += int(blockDim.x)) {
        const float gap = part_lse(lse[part], chosen) - shift_for(max);
        weights[part] = chosen.base_2 ? exp2f(gap) : expf(gap);
        sum += weights[part];
    }
    sum = block_sum(sum);
    for (int part = int(threadIdx.x); part < parts; part += int(blockDim.x)) {
        const bool empty = part_lse(lse[part], chosen) == -INFINITY;
        weights[part] = empty ? WEIGHT_OF_EMPTY : weights[part] / sum;
    }
    if (max == -INFINITY) {
        return chosen.empty == empty_marker::plus_infinity ? INFINITY : -INFINITY;
    }
    return max + (chosen.base_2 ? log2f(sum) : logf(sum));
}

template <typename T>
__device__ inline float weighted_sum(const float *weights, int parts, const T *outputs,
                                     int64_t step) {
    float total = 0;
    for (int first = 0; first < parts; first += PARTS_IN_GROUP) {
        float group = 0;
        for (int part = first; part < parts && part < first + PARTS_IN_GROUP; part++) {
            if (weights[part] != WEIGHT_OF_EMPTY) {
                const float output = float(outputs[part * step]);
                group += weights[part] == 0 && fabsf(output) == INFINITY ? output
                                                                         : weights[part] * output;
            }
        }
        total += group;
    }
    return total;
}

template <typename T> __global__ void merge_attention_kernel(rowcert_call call, choices chosen) {
    SHARED(float, weights, MAX_PARTS);
    const int parts = int(call.parts);
    for (int64_t row = blockIdx.x; row < call.rows; row += gridDim.x) {
        const float *lse = static_cast<const float *>(call.lse_in) + row * parts;
        const float merged = block_weigh(weights, lse, parts, chosen);
        if (threadIdx.x == 0) {
            static_cast<float *>(call.lse)[row] = merged;
        }
        __syncthreads();
        const T *outputs = x_row<T>(call, row);
        for (int64_t at = threadIdx.x; at < call.columns; at += blockDim.x) {
            y_row<T>(call, row)[at] = T(weighted_sum(weights, parts, outputs + at, call.columns));
        }
        __syncthreads(); /* before the next row's weights */
    }
}

template <typename T> const char *merge_attention_block(const rowcert_call &call, choices chosen) {
    return launch(merge_attention_kernel<T>, grid_for(call.rows), block_of(call.columns, 256), call,
                  chosen);
}
