/* Short rows: a group of lanes holds a row in registers, and reduces it with shuffles.
 *
 * There is no shared memory and no barrier, and each exponential is computed once. The shortest
 * rows give a lane one vector only, too little to keep memory busy, so a group takes several rows.
 */
#pragma once

#include "kernels/tuned/launch.cuh"
#include "kernels/tuned/row_math.cuh"

namespace tuned {

constexpr int SHORT_THREADS = 128;

/* Without `Ragged`, every row is aligned and a whole number of vectors. */
template <typename T, row_op Op, int Lanes, int Vectors, int Rows, bool Ragged>
__global__ void __launch_bounds__(SHORT_THREADS)
    short_rows(const rowcert_call call, bool masked_row_zero) {
#if TUNED_DEVICE_PASS
    constexpr unsigned groups = SHORT_THREADS / Lanes;
    const int lane = int(threadIdx.x % Lanes);
    const unsigned first_row = blockIdx.x * (groups * Rows) + threadIdx.x / Lanes;
    const auto exists = [&](unsigned row) { return row < unsigned(call.rows); };
    /* A row past the last is empty: its lanes still take part in the shuffles. */
    const auto split_of = [&](unsigned row) {
        return row_split<T>(x_row<T>(call, row), exists(row) ? int(call.columns) : 0,
                            Ragged ? VECTOR_BYTES : 1);
    };

    constexpr int loose = Ragged ? (most_loose<T>(VECTOR_BYTES) + Lanes - 1) / Lanes : 0;
    row_share<T, Vectors, loose> shares[Rows];
    earlier_state<T, Op> earlier[Rows];
#pragma unroll
    for (int i = 0; i < Rows; i++) {
        const unsigned row = first_row + i * groups;
        shares[i].read(x_row<T>(call, row), split_of(row), lane, Lanes);
        shares[i].read_loose(x_row<T>(call, row), split_of(row), lane, Lanes);
        if (lane == 0 && exists(row)) {
            earlier[i].read(call, row);
        }
    }

#pragma unroll
    for (int i = 0; i < Rows; i++) {
        const unsigned row = first_row + i * groups;
        const float max = max_across(fmaxf(shares[i].max(), earlier[i].max()), Lanes);
        const state whole = {max, sum_across(shares[i].sum(shift_for(max)), Lanes)};

        const finisher<Op> finish(whole, masked_row_zero);
        T *y = y_row<T>(call, row);
        shares[i].write(y, split_of(row), lane, Lanes, finish);
        shares[i].write_loose(y, split_of(row), lane, Lanes, finish);
        if (lane == 0 && exists(row)) {
            earlier[i].update(call, row, whole);
        }
    }
#endif
}

/* A row has at most Lanes * Vectors whole vectors, and there are fewer than 2^31 rows. */
template <typename T, row_op Op, int Lanes, int Vectors, int Rows, bool Ragged>
bool launch_short_rows(const char **error, const rowcert_call &call, bool masked_row_zero) {
    const grid_shape shape = {divide_up(call.rows, SHORT_THREADS / Lanes * Rows), 1, SHORT_THREADS};
    return launch<short_rows<T, Op, Lanes, Vectors, Rows, Ragged>>(error, shape, call,
                                                                   masked_row_zero);
}

} // namespace tuned
