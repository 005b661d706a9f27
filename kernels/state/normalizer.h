/* normalizer and logsumexp, `looped` and `split`: softmax's first pass, with the state as result.
 */
#pragma once

#include "kernels/parts/split.h"
#include "kernels/state/stored.h"

template <typename T, typename A>
__device__ inline void normalizer_store(const rowcert_call &call, int64_t row, state<A> whole,
                                        choices chosen) {
    /* Only logsumexp has a wide variant, and f64 leaves no registers for code that it never runs.
     */
    if (sizeof(A) == sizeof(float) && !chosen.logarithm) {
        stored_states<T>(chosen).store(call, row, {float(whole.max), float(whole.sum)});
    } else if (threadIdx.x == 0) {
        /* +inf leaves a sum of NaN, but a NaN in the row would have reached the maximum. */
        const bool infinite = whole.max == A(INFINITY);
        *y_row<T>(call, row) = T(infinite ? whole.max : whole.max + logarithm(whole.sum));
    }
}

template <typename T, typename A>
__global__ void __launch_bounds__(MAX_THREADS)
    normalizer_looped_kernel(rowcert_call call, choices chosen) {
    for (int64_t row = blockIdx.x; row < call.rows; row += gridDim.x) {
        normalizer_store<T>(call, row, block_scan<A>(x_row<T>(call, row), call.columns), chosen);
    }
}

template <typename T, typename A>
const char *normalizer_looped(const rowcert_call &call, choices chosen) {
    return launch(normalizer_looped_kernel<T, A>, grid_for(call.rows), block_for(call.columns),
                  call, chosen);
}

template <typename T, typename A>
__global__ void normalizer_finish_kernel(rowcert_call call, split cut, choices chosen) {
    for (int64_t row = blockIdx.x; row < call.rows; row += gridDim.x) {
        normalizer_store<T>(call, row, split_merge<A>(call, cut, row), chosen);
    }
}

template <typename T, typename A>
const char *normalizer_split(const rowcert_call &call, choices chosen) {
    const split cut(call);
    if (const char *error = split_scan<T, A>(call, cut)) {
        return error;
    }
    return launch(normalizer_finish_kernel<T, A>, grid_for(call.rows), block_of(cut.per_row, 256),
                  call, cut, chosen);
}
