/* The online normalizer: a state (m, s), s = Σ e^(x−m), built in one pass and merged.
 *
 * Special values need one precaution, shift_for(). With it, a run of -inf leaves (-inf, 0), a NaN
 * makes both m and s NaN, and +inf leaves (+inf, NaN), in whichever lane, wave or block they are.
 */
#pragma once

#include "kernels/parts/reduce.h"

template <typename A> struct state { A max, sum; };

template <typename A> __device__ inline state<A> state_empty() {
    return {A(-INFINITY), A(0)};
}

/* What to subtract from values whose maximum is `max`: (-inf) − (-inf) would be NaN. */
template <typename A> __device__ inline A shift_for(A max) {
    return max == A(-INFINITY) ? A(0) : max;
}

template <typename A> __device__ inline A weight(A value, A max) {
    return exponential(value - shift_for(max));
}

/* The state's sum, as counted from a maximum that is no lower than its own. */
template <typename A> __device__ inline A state_sum_from(state<A> part, A max) {
    return part.max == max ? part.sum : part.sum * weight(part.max, max);
}

/* The maximum comes first, so that each thread's sum is rescaled once and not at every level. */
template <typename A> __device__ inline state<A> block_merge(state<A> mine) {
    const A max = block_max(mine.max);
    return {max, block_sum(state_sum_from(mine, max))};
}

/* Merges read(0) to read(count − 1), by the whole block. Each sum is rescaled once. */
template <typename A, typename Read>
__device__ inline state<A> block_merge_list(int64_t count, Read read) {
    A max = A(-INFINITY), sum = A(0);
    for (int64_t i = threadIdx.x; i < count; i += blockDim.x) {
        max = larger(max, read(i).max);
    }
    max = block_max(max);
    for (int64_t i = threadIdx.x; i < count; i += blockDim.x) {
        sum = sum + state_sum_from(read(i), max);
    }
    return {max, block_sum(sum)};
}

/* A thread takes this many neighbours at a step, and rescales at most once for them. */
constexpr int READS = 4;

/* The state of x[0, count), by the whole block. */
template <typename A, typename Row>
__device__ inline state<A> block_scan(const Row &x, int64_t count) {
    state<A> mine = state_empty<A>();
    for (int64_t at = int64_t(threadIdx.x) * READS; at < count; at += int64_t(blockDim.x) * READS) {
        A values[READS];
        A max = mine.max;
        for (int i = 0; i < READS; i++) {
            values[i] = at + i < count ? A(x[at + i]) : A(-INFINITY);
            max = larger(max, values[i]);
        }
        A added = weight(values[0], max);
        for (int i = 1; i < READS; i++) {
            added = added + weight(values[i], max);
        }
        mine = {max, state_sum_from(mine, max) + added};
    }
    return block_merge(mine);
}
