/* normalizer and logsumexp, `looped` and `split`: softmax's first pass, with the state as result.
 */
#pragma once

#include "kernels/parts/split.h"
#include "kernels/state/stored.h"

/* Where a row's state goes: to max and sum, or as its log-sum-exp to y. */
struct state_results {
    stored_states states;
    tensor y;

    explicit state_results(const rowcert_call &call) : states(call), y(call, "y") {}

    template <typename A> __device__ void store(int64_t row, state<A> whole) const {
        if (y.data == nullptr) {
            states.store(row, whole);
        } else if (threadIdx.x == 0) {
            /* +inf leaves a sum of NaN, but a NaN in the row would have reached the maximum. */
            y.store(row, 0,
                    whole.max == A(INFINITY) ? whole.max : whole.max + logarithm(whole.sum));
        }
    }
};

template <typename T, typename A>
__global__ void __launch_bounds__(MAX_THREADS)
    normalizer_looped_kernel(rowcert_call call, state_results outputs) {
    const state_results &results = in_memory(outputs);
    for (int64_t row = blockIdx.x; row < call.rows; row += gridDim.x) {
        results.store(row, block_scan<A>(x_row<T>(call, row), call.columns));
    }
}

template <typename T, typename A> const char *normalizer_looped(const rowcert_call &call, choices) {
    return launch(normalizer_looped_kernel<T, A>, grid_for(call.rows), block_for(call.columns),
                  call, state_results(call));
}

template <typename A>
__global__ void normalizer_finish_kernel(rowcert_call call, split cut, state_results results) {
    for (int64_t row = blockIdx.x; row < call.rows; row += gridDim.x) {
        results.store(row, split_merge<A>(call, cut, row));
    }
}

template <typename T, typename A> const char *normalizer_split(const rowcert_call &call, choices) {
    const split cut(call);
    if (const char *error = split_scan<T, A>(call, cut)) {
        return error;
    }
    return launch(normalizer_finish_kernel<A>, grid_for(call.rows), block_of(cut.per_row, 256),
                  call, cut, state_results(call));
}
