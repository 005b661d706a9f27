/* A thread's share of a row, in registers: vectors first, first + step, ..., and if `Ragged` a
 * loose element. Places past the row's end hold padding, which adds nothing, and are not written.
 */
#pragma once

#include "kernels/tuned/operations.cuh"
#include "kernels/tuned/team.cuh"

namespace tuned {

/* With `Skips`, padding costs no arithmetic, but each exponential is computed twice. */
template <typename Op, int Vectors, bool Ragged, bool Skips = false> struct row_share {
    using T = typename Op::element;
    static constexpr int OTHER = Op::INPUTS - 1, SIZE = vector<T>::size;

    vector<T> held[Op::INPUTS][Vectors];
    float loose[Op::INPUTS];
    int first, step, left; /* vector i is there if i * step < left, and step is a power of two */

    __device__ bool has(int i) const {
        return i * step < left;
    }

    /* Of the vectors before `end`. */
    __device__ void place(int start, int stride, int end) {
        first = start;
        step = stride;
        left = end - start;
    }

    __device__ void read(const Op &op, int64_t row, row_split<T> split) {
        UNROLLED
        for (int i = 0; i < Vectors; i++) {
            UNROLLED
            for (int input = 0; input < Op::INPUTS; input++) {
                const vector<T> *from = split.body(row_of<T>(op.inputs[input], row)) + first;
                held[input][i] = vector<T>::filled(input == 0 && Op::HAS_MAXIMUM);
                if (has(i)) {
                    held[input][i] = load(from + i * step);
                }
            }
        }
    }

    __device__ void read_loose(const Op &op, int64_t row, row_split<T> split, int number) {
        const int column = split.loose_column(number);
        UNROLLED
        for (int input = 0; input < Op::INPUTS; input++) {
            loose[input] = input == 0 && Op::HAS_MAXIMUM ? -INFINITY : 0;
            if (Ragged && column < split.columns) {
                loose[input] = float(row_of<T>(op.inputs[input], row)[column]);
            }
        }
    }

    struct widened {
        float z[SIZE], other[SIZE];
    };

    __device__ widened widen(const Op &op, int i) const {
        widened values;
        held[0][i].widen(values.z);
        held[OTHER][i].widen(values.other);
        UNROLLED
        for (int j = 0; j < SIZE; j++) {
            values.z[j] = op.logit(values.z[j], values.other[j]);
        }
        return values;
    }

    __device__ float loose_logit(const Op &op) const {
        return op.logit(loose[0], loose[OTHER]);
    }

    __device__ float max(const Op &op) const {
        float max = Ragged ? fmaxf(op.earlier_max(), loose_logit(op)) : op.earlier_max();
        UNROLLED
        for (int i = 0; i < Vectors; i++) {
            if constexpr (Op::INPUTS == 1) {
                max = fmaxf(max, held[0][i].template largest<false>());
            } else {
                const widened values = widen(op, i);
                UNROLLED
                for (const float z : values.z) {
                    max = fmaxf(max, z);
                }
            }
        }
        return max;
    }

    __device__ float sum(const Op &op, float shift) const {
        float sum = 0;
        UNROLLED
        for (int i = 0; i < Vectors; i++) {
            if (!Skips || has(i)) {
                const widened values = widen(op, i);
                float part = op.addend(values.z[0], values.other[0], shift);
                UNROLLED
                for (int j = 1; j < SIZE; j++) {
                    part += op.addend(values.z[j], values.other[j], shift);
                }
                sum += part;
            }
        }
        return Ragged ? sum + op.addend(loose_logit(op), loose[OTHER], shift) : sum;
    }

    /* The state of a row that a group of lanes holds. */
    __device__ state across(const Op &op, int lanes) const {
        const float top = Op::HAS_MAXIMUM ? max_across(max(op), lanes) : 0;
        return {top, sum_across(sum(op, shift_for(top)), lanes)};
    }

    /* Keeps the compiler from holding on to widened copies, which take twice the registers and
     * spill. It cannot know that `zero` is 0; an empty asm statement would not reach ptxas. */
    __device__ void forget_widened(uint32_t zero) {
        UNROLLED
        for (int i = 0; i < Vectors * Op::INPUTS * 4; i++) {
            held[i / 4 / Vectors][i / 4 % Vectors].words[i % 4] += zero;
        }
    }

    __device__ void write(const Op &op, int64_t row, row_split<T> split) const {
        T *y = row_of<T>(op.output, row);
        const auto owns = [&](int column) {
            const int at = (column - split.head) / SIZE - first;
            return column >= split.head && at >= 0 && at < left && (at & (step - 1)) == 0;
        };
        write_with_target(op, row, y, owns, [&] {
            UNROLLED
            for (int i = 0; i < Vectors; i++) {
                if (!Skips || has(i)) {
                    widened values = widen(op, i);
                    UNROLLED
                    for (int j = 0; j < SIZE; j++) {
                        values.z[j] = op.result(values.z[j], values.other[j]);
                    }
                    if (has(i)) {
                        store(split.body(y) + first + i * step, vector<T>::narrow(values.z));
                    }
                }
            }
        });
    }

    __device__ void write_loose(const Op &op, int64_t row, row_split<T> split, int number) const {
        const int own = split.loose_column(number);
        if (Ragged && own < split.columns) {
            T *y = row_of<T>(op.output, row);
            write_with_target(
                op, row, y, [&](int column) { return column == own; },
                [&] { y[own] = narrow_one<T>(op.result(loose_logit(op), loose[OTHER])); });
        }
    }
};

} // namespace tuned
