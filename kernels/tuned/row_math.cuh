/* The arithmetic of softmax, log_softmax and flash_update, on a row that is held on chip.
 *
 * A term is 2^((x - m) * log2 e), the subtraction first: with d = m - x and u = 2^-24, its three
 * roundings cost 2.23 d u, the exponential 4 u and the final product u. Every output comes from
 * the row's own maximum. Only the sum uses partial maxima, with one rescaling.
 *
 * Special values need no branches. A maximum passes over NaN, whose term then makes the sum NaN,
 * as does the inf - inf of a +inf. Where the maximum is -inf, 0 is subtracted in its place.
 */
#pragma once

#include "kernels/parts/online.h"
#include "kernels/tuned/team.cuh"

namespace tuned {

enum class row_op { softmax, log_softmax, flash_update };

using state = ::state<float>;

/* e^(x - shift), or 0 where that is below 2^-126. */
inline __device__ float term(float x, float shift) {
    float power;
    asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(power) : "f"((x - shift) * float(M_LOG2E)));
    return power;
}

template <typename T> __device__ float sum_of_terms(vector<T> held, float shift) {
    float values[vector<T>::size];
    held.widen(values);
    float sum = term(values[0], shift);
#pragma unroll
    for (int i = 1; i < vector<T>::size; i++) {
        sum += term(values[i], shift);
    }
    return sum;
}

/* Turns inputs into outputs, once the row's state is known. */
template <row_op Op> struct finisher {
    float shift, normalizer;

    /* In an all -inf row the sum is 0, and 0 * inf or inf - inf gives the default NaN. */
    __device__ finisher(state row, bool masked_row_zero) : shift(shift_for(row.max)) {
        const float sum = masked_row_zero && row.sum == 0 ? 1.0F : row.sum;
        normalizer = Op == row_op::log_softmax ? logf(sum) : __fdividef(1.0F, sum);
    }

    __device__ float operator()(float x) const {
        return Op == row_op::softmax       ? term(x, shift) * normalizer
               : Op == row_op::log_softmax ? (x - shift) - normalizer
                                           : term(x, shift);
    }

    template <typename T> __device__ vector<T> operator()(vector<T> held) const {
        float values[vector<T>::size];
        held.widen(values);
#pragma unroll
        for (float &value : values) {
            value = (*this)(value);
        }
        return vector<T>::narrow(values);
    }
};

/* flash_update's earlier state. Only the row's leading thread reads it, and later writes the new
 * one, so working in place needs no ordering. The others learn its maximum as part of the row's. */
template <typename T, row_op Op> struct earlier_state {
    state given = {-INFINITY, 0};

    __device__ void read(const rowcert_call &call, int64_t row) {
        if (Op == row_op::flash_update && call.max_in != nullptr) {
            given = {float(static_cast<const T *>(call.max_in)[row]),
                     static_cast<const float *>(call.sum_in)[row]};
        }
    }

    __device__ float max() const {
        return given.sum == 0 ? -INFINITY : given.max;
    }

    /* `tile` has the new maximum, and the sum of the tile's own terms. */
    __device__ void update(const rowcert_call &call, int64_t row, state tile) const {
        if (Op == row_op::flash_update) {
            const float rescale = expf(max() - shift_for(tile.max));
            const bool is_state = given.max < INFINITY && given.sum >= 0 && given.sum < INFINITY;
            static_cast<T *>(call.max)[row] = T(tile.max);
            static_cast<float *>(call.sum)[row] =
                is_state ? fmaf(rescale, given.sum, tile.sum) : NAN;
            static_cast<float *>(call.rescale)[row] = rescale;
        }
    }
};

/* A thread's share of a row, in registers: vectors first, first + step, ..., and loose elements.
 * Places past the row's end hold -inf, which adds nothing, and are not written. */
template <typename T, int Vectors, int Loose> struct row_share {
    vector<T> held[Vectors];
    float loose[Loose + 1]; /* no array can be empty */

    __device__ void read(const T *x, row_split<T> split, int first, int step) {
        const vector<T> *from = split.body(x) + first;
#pragma unroll
        for (int i = 0; i < Vectors; i++) {
            held[i] = vector<T>::minus_infinities();
            if (i * step < split.vectors - first) {
                held[i] = Vectors == 1 ? load_cached(from) : load(from + i * step);
            }
        }
    }

    __device__ void read_loose(const T *x, row_split<T> split, int first, int step) {
#pragma unroll
        for (int i = 0; i < Loose; i++) {
            const int column = split.loose_column(first + i * step);
            loose[i] = column < split.columns ? float(x[column]) : -INFINITY;
        }
    }

    __device__ float max() const {
        float max = -INFINITY;
#pragma unroll
        for (int i = 0; i < Loose; i++) {
            max = fmaxf(max, loose[i]);
        }
#pragma unroll
        for (int i = 0; i < Vectors; i++) {
            max = fmaxf(max, held[i].template largest<false>());
        }
        return max;
    }

    __device__ float sum(float shift) const {
        float sum = sum_of_terms(held[0], shift);
#pragma unroll
        for (int i = 1; i < Vectors; i++) {
            sum += sum_of_terms(held[i], shift);
        }
#pragma unroll
        for (int i = 0; i < Loose; i++) {
            sum += term(loose[i], shift);
        }
        return sum;
    }

    /* Keeps the compiler from holding on to widened copies, which take twice the registers and
     * spill. It cannot know that `zero` is 0; an empty asm statement would not reach ptxas. */
    __device__ void forget_widened(unsigned zero) {
#pragma unroll
        for (vector<T> &one : held) {
            one.bits = {one.bits.x ^ zero, one.bits.y ^ zero, one.bits.z ^ zero, one.bits.w ^ zero};
        }
    }

    template <row_op Op>
    __device__ void write(T *y, row_split<T> split, int first, int step,
                          finisher<Op> finish) const {
        vector<T> *to = split.body(y) + first;
#pragma unroll
        for (int i = 0; i < Vectors; i++) {
            const vector<T> finished = finish(held[i]);
            if (i * step < split.vectors - first) {
                store(to + i * step, finished);
            }
        }
    }

    template <row_op Op>
    __device__ void write_loose(T *y, row_split<T> split, int first, int step,
                                finisher<Op> finish) const {
#pragma unroll
        for (int i = 0; i < Loose; i++) {
            const int column = split.loose_column(first + i * step);
            if (column < split.columns) {
                y[column] = T(finish(loose[i]));
            }
        }
    }
};

} // namespace tuned
