/* Softmax, `tree`: one block a row, three passes, and reductions in shared memory.
 *
 * The textbook design. It uses no shuffle, so nothing in it depends on the size of a wave.
 */
#pragma once

#include "kernels/softmax/softmax.h"

constexpr int TREE_MAX_THREADS = 256;

/* The block has 2^k threads. */
template <typename A, typename Combine> __device__ inline A tree_reduce(A value, Combine combine) {
    SHARED(A, nodes, TREE_MAX_THREADS);
    nodes[threadIdx.x] = value;
    __syncthreads();
    for (unsigned half = blockDim.x / 2; half > 0; half /= 2) {
        if (threadIdx.x < half) {
            nodes[threadIdx.x] = combine(nodes[threadIdx.x], nodes[threadIdx.x + half]);
        }
        __syncthreads();
    }
    /* Each instance has its own array, and the other's barriers come before this one's next use. */
    return nodes[0];
}

template <typename T, typename A>
__global__ void softmax_tree_kernel(rowcert_call call, choices chosen) {
    for (int64_t row = blockIdx.x; row < call.rows; row += gridDim.x) {
        const T *x = x_row<T>(call, row);
        state<A> whole = state_empty<A>();
        for (int64_t at = threadIdx.x; at < call.columns; at += blockDim.x) {
            whole.max = larger(whole.max, A(x[at]));
        }
        whole.max = tree_reduce(whole.max, by_maximum());
        for (int64_t at = threadIdx.x; at < call.columns; at += blockDim.x) {
            whole.sum = whole.sum + weight(A(x[at]), whole.max);
        }
        whole.sum = tree_reduce(whole.sum, by_sum());

        const finisher<A> finish(whole, chosen);
        for (int64_t at = threadIdx.x; at < call.columns; at += blockDim.x) {
            y_row<T>(call, row)[at] = T(finish(A(x[at])));
        }
    }
}

template <typename T, typename A> struct softmax_tree {
    static const char *run(const rowcert_call &call, choices chosen) {
        return launch(softmax_tree_kernel<T, A>, grid_for(call.rows),
                      block_of(divide_up(call.columns, 16), TREE_MAX_THREADS), call, chosen);
    }
};
