/* The arithmetic of the operations that reduce a row to a (max, sum) state and then rewrite it.
 *
 * An operation is a kernel's argument. Each thread copies it for a row, calls begin(), reduces the
 * row through logit() and addend(), calls conclude(), and gets its outputs from result(). `other`
 * is the element of the second input. One thread leads the row, and writes what it has only one of.
 *
 * A term is 2^((x - m) * log2 e), the subtraction first: with d = m - x and u = 2^-24, its three
 * roundings cost 2.23 d u, the exponential 4 u and the final product u. Every output comes from
 * the row's own maximum. Only the sum uses partial maxima.
 *
 * Special values need no branches. A maximum passes over NaN, whose term then makes the sum NaN,
 * as does the inf - inf of a +inf. Where the maximum is -inf, 0 is subtracted in its place.
 */
#pragma once

#include "kernels/parts/online.h"
#include "kernels/tuned/vector.cuh"

namespace tuned {

using state = ::state<float>;

template <typename T, int Inputs = 1> struct softmax {
    using element = T;
    static constexpr int INPUTS = Inputs;
    static constexpr bool HAS_MAXIMUM = true;
    static constexpr bool HAS_TARGET = false;

    int rows, columns;
    rowcert_input inputs[Inputs];
    rowcert_output output;
    bool masked_row_zero;
    float shift = 0, normalizer = 0;

    __device__ void begin(int64_t /* row */, bool /* leads */) {}

    /* What else counts in the row's maximum. */
    __device__ float earlier_max() const {
        return -INFINITY;
    }

    __device__ float logit(float x, float /* other */) const {
        return x;
    }

    __device__ float addend(float z, float /* other */, float from) const {
        return term(z, from);
    }

    /* In an all -inf row the sum is 0, and 0 * inf or inf - inf gives the default NaN. */
    __device__ float divisor(state whole) const {
        return masked_row_zero && whole.sum == 0 ? 1.0F : whole.sum;
    }

    __device__ void conclude(state whole, int64_t /* row */, bool /* leads */) {
        shift = shift_for(whole.max);
        normalizer = reciprocal(divisor(whole));
    }

    __device__ float result(float z, float /* other */) const {
        return term(z, shift) * normalizer;
    }
};

template <typename T> struct log_softmax : softmax<T> {
    __device__ void conclude(state whole, int64_t /* row */, bool /* leads */) {
        this->shift = shift_for(whole.max);
        this->normalizer = logf(this->divisor(whole));
    }

    __device__ float result(float z, float /* other */) const {
        return (z - this->shift) - this->normalizer;
    }
};

/* The product is not rounded, so it cannot overflow before it meets a bias of -inf. */
template <typename T> struct biased_softmax : softmax<T, 2> {
    float scale;

    __device__ float logit(float x, float bias) const {
        return fmaf(scale, x, bias);
    }
};

template <typename T> struct softmax_backward : softmax<T, 2> {
    static constexpr bool HAS_MAXIMUM = false;
    float scale;

    __device__ float addend(float y, float dy, float /* from */) const {
        return y * dy;
    }

    __device__ void conclude(state whole, int64_t /* row */, bool /* leads */) {
        this->normalizer = whole.sum;
    }

    __device__ float result(float y, float dy) const {
        return scale * (y * (dy - this->normalizer));
    }
};

/* Every thread reads the target's logit early. Only the one that will overwrite it, if dx is x,
 * makes use of it. */
template <typename T> struct cross_entropy : softmax<T> {
    static constexpr bool HAS_TARGET = true;
    static constexpr int IGNORED = -1, INVALID = -2;
    const int64_t *targets;
    int64_t ignore_index;
    float *loss;
    int target = INVALID;
    float sum = 0, target_logit = 0;

    __device__ void begin(int64_t row, bool /* leads */) {
        const int64_t given = targets[row];
        target = given == ignore_index                 ? IGNORED
                 : given >= 0 && given < this->columns ? int(given)
                                                       : INVALID;
        target_logit = float(row_of<T>(this->inputs[0], row)[most(target, 0)]);
    }

    __device__ void conclude(state whole, int64_t row, bool leads) {
        this->shift = shift_for(whole.max);
        this->normalizer = reciprocal(whole.sum);
        sum = whole.sum;
        if (leads && target < 0) {
            loss[row] = target == IGNORED ? 0 : NAN;
        }
    }

    __device__ float result(float z, float /* other */) const {
        return target == IGNORED ? 0 : term(z, this->shift) * this->normalizer;
    }
};

/* Calls write(), which writes the thread's results to y. If the row has a target, and
 * owns(target), its result is then put right. */
template <typename Op, typename T, typename Owns, typename Write>
__device__ void write_with_target([[maybe_unused]] const Op &op, [[maybe_unused]] int64_t row,
                                  [[maybe_unused]] T *y, [[maybe_unused]] Owns owns, Write write) {
    if constexpr (Op::HAS_TARGET) {
        /* Elements and vectors have different types, which a compiler may reorder. */
        asm volatile("" ::: "memory");
        write();
        asm volatile("" ::: "memory");
        if (op.target >= 0 && owns(op.target)) {
            const float z = op.target_logit;
            op.loss[row] = logf(op.sum) + (op.shift - z);
            y[op.target] = narrow_one<T>(op.result(z, z) - 1);
        }
    } else {
        write();
    }
}

/* Only the leader reads the earlier state, and later writes the new one, so working in place needs
 * no ordering. The others learn its maximum as part of the row's. */
template <typename T> struct flash_update : softmax<T> {
    rowcert_flash_state states;
    state given = {-INFINITY, 0};

    __device__ void begin(int64_t row, bool leads) {
        if (leads && states.max_in != nullptr) {
            given = {float(static_cast<const T *>(states.max_in)[row]), states.sum_in[row]};
        }
    }

    __device__ float earlier_max() const {
        return given.sum == 0 ? -INFINITY : given.max;
    }

    /* `tile` has the new maximum, and the sum of the tile's own terms. */
    __device__ void conclude(state tile, int64_t row, bool leads) {
        this->shift = shift_for(tile.max);
        if (leads) {
            const float rescale = expf(earlier_max() - this->shift);
            const bool is_state = given.max < INFINITY && given.sum >= 0 && given.sum < INFINITY;
            static_cast<T *>(states.max)[row] = narrow_one<T>(tile.max);
            states.sum[row] = is_state ? fmaf(rescale, given.sum, tile.sum) : NAN;
            states.rescale[row] = rescale;
        }
    }

    __device__ float result(float z, float /* other */) const {
        return term(z, this->shift);
    }
};

} // namespace tuned
