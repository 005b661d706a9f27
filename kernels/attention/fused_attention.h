/* Fused attention, for reading: a block takes one query, and the online normalizer runs over tiles
 * of keys. `tiled` takes all the keys in one block. `split` gives each block some of them, and a
 * second kernel merges the partial outputs. */
#pragma once

#include "kernels/attention/query.h"
#include "kernels/parts/online.h"

constexpr int MOST_SPLITS = 16, LEAST_SPLIT_KEYS = 4 * KEY_TILE;

/* A state, and this thread's dimensions of the sum of e^(z - max) * v. */
template <typename A> struct attended {
    state<A> whole = {A(-INFINITY), 0};
    A sums[DIMS_A_THREAD] = {};

    /* Counts all of it from a new maximum. */
    __device__ void raise(A max) {
        max = larger(whole.max, max);
        const A factor = weight(whole.max, max);
        whole = {max, whole.sum * factor};
        for (A &sum : sums) {
            sum *= factor;
        }
    }
};

/* Calls `visit` with each of this thread's dimensions, and its place in `sums`. */
template <typename Visit> __device__ void for_own_dimensions(int64_t dim, Visit visit) {
    for (int i = 0; i < DIMS_A_THREAD; i++) {
        if (i * KEY_TILE + int(threadIdx.x) < dim) {
            visit(i, i * KEY_TILE + int(threadIdx.x));
        }
    }
}

template <typename A>
__device__ attended<A> attend(const attention_query<A> &query, int64_t first, int64_t end) {
    SHARED(A, weights, KEY_TILE);
    attended<A> so_far;
    for (int64_t tile = first; tile < end; tile += KEY_TILE) {
        const int64_t key = tile + threadIdx.x;
        const A z = key < end ? query.logit(key) : A(-INFINITY);
        so_far.raise(block_max(z));
        const A own = weight(z, so_far.whole.max);
        so_far.whole.sum += block_sum(own);
        weights[threadIdx.x] = z == -INFINITY ? -1 : own; /* a hidden value may be NaN */
        __syncthreads();
        for_own_dimensions(query.all.dim, [&](int i, int d) {
            for (int at = 0; at < KEY_TILE; at++) {
                so_far.sums[i] +=
                    weights[at] < 0 ? 0 : weights[at] * query.of_key(query.all.v, tile + at, d);
            }
        });
        __syncthreads();
    }
    return so_far;
}

/* The sink joins once, at the end. */
template <typename A>
__device__ void conclude(const attention_query<A> &query, attended<A> result) {
    const attention_call &all = query.all;
    result.raise(query.sink);
    const A sum = result.whole.sum + weight(query.sink, result.whole.max);
    const A divisor = sum == 0 && all.chosen.zero_masked ? 1 : sum;
    for_own_dimensions(all.dim, [&](int i, int d) {
        all.o.store(query.row, query.place * all.dim + d,
                    result.sums[i] / divisor * A(all.v_scale));
    });
    if (all.lse.data != nullptr && threadIdx.x == 0) {
        const A lse = shift_for(result.whole.max) + logarithm(sum);
        all.lse.store(query.row, query.place, all.chosen.base_2 ? lse * A(M_LOG2E) : lse);
    }
}

template <typename A>
__global__ void __launch_bounds__(KEY_TILE) tiled_kernel(attention_call given) {
    const attention_call &all = in_memory(given);
    for (int64_t number = blockIdx.x; number < all.query_count(); number += gridDim.x) {
        const attention_query<A> query(all, number);
        conclude(query, attend(query, query.first, query.end));
    }
}

template <typename A> const char *attention_tiled(const rowcert_call &call, choices chosen) {
    const attention_call all(call, chosen);
    return all.dim > int64_t(KEY_TILE) * DIMS_A_THREAD
               ? "this kernel serves dims=1-256"
               : launch(tiled_kernel<A>, grid_for(all.query_count()), KEY_TILE, all);
}

/* ---- Split over the keys. Scratch holds (max, sum, sums) for each split of each query. ---- */

__host__ __device__ inline int64_t split_count(int64_t keys) {
    const int64_t wanted = (keys + LEAST_SPLIT_KEYS - 1) / LEAST_SPLIT_KEYS;
    return wanted < MOST_SPLITS ? wanted : MOST_SPLITS;
}

template <typename A> size_t attention_scratch(const rowcert_call *call) {
    const attention_call all(*call, {});
    return size_t(all.query_count() * split_count(all.keys) * (all.dim + 2)) * sizeof(A);
}

template <typename A>
__global__ void __launch_bounds__(KEY_TILE) partial_kernel(attention_call given, A *scratch) {
    const attention_call &all = in_memory(given);
    const int64_t splits = split_count(all.keys), share = (all.keys + splits - 1) / splits;
    for (int64_t part = blockIdx.x; part < all.query_count() * splits; part += gridDim.x) {
        const attention_query<A> query(all, part / splits);
        const int64_t first = part % splits * share, end = first + share;
        const attended<A> own = attend(query, first > query.first ? first : query.first,
                                       end < query.end ? end : query.end);
        A *kept = scratch + part * (all.dim + 2);
        if (threadIdx.x == 0) {
            kept[0] = own.whole.max;
            kept[1] = own.whole.sum;
        }
        for_own_dimensions(all.dim, [&](int i, int d) { kept[2 + d] = own.sums[i]; });
    }
}

template <typename A>
__global__ void __launch_bounds__(KEY_TILE) combine_kernel(attention_call all, const A *scratch) {
    const int64_t splits = split_count(all.keys);
    for (int64_t number = blockIdx.x; number < all.query_count(); number += gridDim.x) {
        attended<A> merged;
        for (int64_t part = number * splits; part < (number + 1) * splits; part++) {
            const A *kept = scratch + part * (all.dim + 2);
            merged.raise(kept[0]);
            const A factor = weight(kept[0], merged.whole.max);
            merged.whole.sum += factor * kept[1];
            for_own_dimensions(all.dim,
                               [&](int i, int d) { merged.sums[i] += factor * kept[2 + d]; });
        }
        conclude(attention_query<A>(all, number), merged);
    }
}

template <typename A> const char *attention_split(const rowcert_call &call, choices chosen) {
    const attention_call all(call, chosen);
    A *scratch = static_cast<A *>(call.scratch);
    const char *error =
        all.dim > int64_t(KEY_TILE) * DIMS_A_THREAD
            ? "this kernel serves dims=1-256"
            : launch(partial_kernel<A>, grid_for(all.query_count() * split_count(all.keys)),
                     KEY_TILE, all, scratch);
    return error != nullptr ? error
                            : launch(combine_kernel<A>, grid_for(all.query_count()), KEY_TILE, all,
                                     static_cast<const A *>(scratch));
}
