/* States in memory. Each value has a format of its own, and stands once or is repeated. */
#pragma once

#include "kernels/module/variant.h"
#include "kernels/parts/online.h"
#include "kernels/parts/tensor.h"

/* Called by the whole block. Its threads may hold zeros of different signs or different NaNs, so
 * one of them writes every copy. */
template <typename A>
__device__ inline void state_store(const tensor &field, int64_t row, A value) {
    for (int64_t copy = 0; threadIdx.x == 0 && copy < field.stride; copy++) {
        field.store(row, copy, value);
    }
}

struct stored_states {
    tensor max_in, sum_in, max, sum;

    explicit stored_states(const rowcert_call &call)
        : max_in(call, "max_in"), sum_in(call, "sum_in"), max(call, "max"), sum(call, "sum") {}

    /* Brings a caller's state to the form that parts/online.h expects: a broken one is all NaN,
     * and an empty one is (-inf, 0) even if its maximum was the lowest finite value. */
    template <typename A> __device__ state<A> load(int64_t row, int64_t column = 0) const {
        const state<A> given = {max_in.load<A>(row, column), sum_in.load<A>(row, column)};
        if (!(given.max < INFINITY && given.sum >= 0 && given.sum < INFINITY)) {
            return {NAN, NAN};
        }
        return given.sum == 0 || given.max == -INFINITY ? state_empty<A>() : given;
    }

    template <typename A> __device__ void store(int64_t row, state<A> result) const {
        state_store(max, row, result.max);
        state_store(sum, row, result.sum);
    }
};
