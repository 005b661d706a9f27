/* States in memory. Their two values are each in f32 or in the storage type T, and each either
 * stands once or is repeated across 32 bytes. */
#pragma once

#include "kernels/module/variant.h"
#include "kernels/parts/online.h"

template <typename T> struct state_field {
    static constexpr int REPEATED_BYTES = 32;
    bool in_f32, repeated;

    __device__ int copies() const {
        return repeated ? REPEATED_BYTES / int(in_f32 ? sizeof(float) : sizeof(T)) : 1;
    }

    __device__ float load(const void *base, int64_t index) const {
        const int64_t at = index * copies();
        return in_f32 ? static_cast<const float *>(base)[at]
                      : float(static_cast<const T *>(base)[at]);
    }

    /* Called by the whole block. Its threads may hold zeros of different signs or different NaNs,
     * so one of them writes every copy. */
    __device__ void store(void *base, int64_t index, float value) const {
        if (threadIdx.x != 0) {
            return;
        }
        for (int64_t at = index * copies(); at < (index + 1) * copies(); at++) {
            if (in_f32) {
                static_cast<float *>(base)[at] = value;
            } else {
                static_cast<T *>(base)[at] = T(value);
            }
        }
    }
};

template <typename T> struct stored_states {
    state_field<T> max, sum;

    __device__ explicit stored_states(choices chosen)
        : max{chosen.state == state_format::f32, chosen.repeated_state},
          sum{chosen.state != state_format::storage, chosen.repeated_state} {}

    /* Brings a caller's state to the form that parts/online.h expects: a broken one is all NaN,
     * and an empty one is (-inf, 0) even if its maximum was the lowest finite value. */
    __device__ state<float> load(const rowcert_call &call, int64_t index) const {
        const state<float> given = {max.load(call.max_in, index), sum.load(call.sum_in, index)};
        if (!(given.max < INFINITY && given.sum >= 0 && given.sum < INFINITY)) {
            return {NAN, NAN};
        }
        return given.sum == 0 || given.max == -INFINITY ? state_empty<float>() : given;
    }

    __device__ void store(const rowcert_call &call, int64_t row, state<float> result) const {
        max.store(call.max, row, result.max);
        sum.store(call.sum, row, result.sum);
    }
};
