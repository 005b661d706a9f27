/* What the softmax designs share: the last step.
 *
 * Each design is a template over the storage type T and the arithmetic type A, and computes
 * log_softmax as well. A thread writes only elements that no other thread has yet to read, so all
 * of them work in place.
 */
#pragma once

#include "kernels/module/variant.h"
#include "kernels/parts/online.h"
#include "kernels/parts/shape.h"

/* Turns a row's elements into results, once the row's state is known. */
template <typename A> struct finisher {
    A max, scale;
    bool logarithmic;

    /* A masked row has s = 0, and 0/0 and (-inf) − log 0 are NaN. With s = 1 it gives 0 or -inf. */
    __device__ finisher(state<A> row, choices chosen)
        : max(row.max), logarithmic(chosen.logarithm) {
        const A sum = chosen.zero_masked && row.sum == A(0) ? A(1) : row.sum;
        scale = logarithmic ? logarithm(sum) : sum;
    }

    /* x − (m + log s) would lose log s beside a large m. */
    __device__ A operator()(A value) const {
        return logarithmic ? (value - shift_for(max)) - scale : weight(value, max) / scale;
    }
};

/* Writes y[0, count), by the whole block. */
template <typename T, typename A>
__device__ inline void block_finish(T *y, const T *x, int64_t count, finisher<A> finish) {
    for (int64_t at = int64_t(threadIdx.x) * READS; at < count; at += int64_t(blockDim.x) * READS) {
        A values[READS];
        for (int i = 0; i < READS; i++) {
            values[i] = at + i < count ? A(x[at + i]) : A(0);
        }
        for (int i = 0; i < READS; i++) {
            if (at + i < count) {
                y[at + i] = T(finish(values[i]));
            }
        }
    }
}
