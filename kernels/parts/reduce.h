/* Reductions across a wave and across a block. Every thread takes part and gets the result. */
#pragma once

#include "kernels/portable/device.h"

struct by_maximum {
    template <typename A> __device__ A operator()(A a, A b) const {
        return larger(a, b);
    }
};

struct by_sum {
    template <typename A> __device__ A operator()(A a, A b) const {
        return a + b;
    }
};

/* A butterfly. `combine` must be commutative, so that all lanes agree, if not on the sign of a zero
 * or the payload of a NaN. */
template <typename V, typename Combine> __device__ inline V wave_reduce(V value, Combine combine) {
    for (int mask = wave_size() / 2; mask > 0; mask /= 2) {
        value = combine(value, shuffle_xor(value, mask));
    }
    return value;
}

/* Two levels: each wave, then the first wave over the waves' results. A block is whole waves.
 * The total has a slot of its own, so that one call can follow another without a third barrier. */
template <typename V, typename Combine>
__device__ inline V block_reduce(V value, V identity, Combine combine) {
    SHARED(V, of_wave, MAX_WAVES);
    SHARED(V, total, 1);
    value = wave_reduce(value, combine);
    if (int(blockDim.x) == wave_size()) {
        return value;
    }
    if (lane_index() == 0) {
        of_wave[wave_index()] = value;
    }
    __syncthreads();
    if (wave_index() == 0) {
        value =
            wave_reduce(lane_index() < wave_count() ? of_wave[lane_index()] : identity, combine);
        if (lane_index() == 0) {
            total[0] = value;
        }
    }
    __syncthreads();
    return total[0];
}

template <typename A> __device__ inline A block_max(A value) {
    return block_reduce(value, A(-INFINITY), by_maximum());
}

template <typename A> __device__ inline A block_sum(A value) {
    return block_reduce(value, A(0), by_sum());
}
