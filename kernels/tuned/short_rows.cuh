/* Short rows: a group of lanes holds a row in registers, and reduces it with shuffles.
 *
 * There is no shared memory and no barrier, and each exponential is computed once. The shortest
 * rows give a lane one vector only, too little to keep memory busy, so a group takes several rows.
 */
#pragma once

#include "kernels/tuned/launch.cuh"
#include "kernels/tuned/share.cuh"

namespace tuned {

/* Without `Ragged`, every row is aligned and a whole number of vectors. */
template <typename Op, int Vectors, int Rows, bool Ragged>
__global__ void __launch_bounds__(SHORT_THREADS) short_rows(const Op given, int lane_bits) {
    using T = typename Op::element;
    const lane_group group(lane_bits);
    const int first_row = int(blockIdx.x) * group.per_block * Rows + group.index;
    row_share<Op, Vectors, Ragged> shares[Rows];
    row_split<T> splits[Rows];
    Op ops[Rows];
    const auto row_at = [&](int i) { return first_row + i * group.per_block; };
    const auto leads = [&](int i) { return group.lane == 0 && row_at(i) < given.rows; };
    UNROLLED
    for (int i = 0; i < Rows; i++) {
        /* A row past the last is empty: its lanes still take part in the shuffles. */
        const int row = row_at(i), columns = row < given.rows ? given.columns : 0;
        splits[i] =
            row_split<T>::of(row_of<T>(given.inputs[0], row), columns, Ragged ? VECTOR_BYTES : 1);
        shares[i].place(group.lane, group.lanes, splits[i].vectors);
        shares[i].read(given, row, splits[i]);
        shares[i].read_loose(given, row, splits[i], group.lane);
        ops[i] = given;
        ops[i].begin(least(row, given.rows - 1), leads(i));
    }
    UNROLLED
    for (int i = 0; i < Rows; i++) {
        ops[i].conclude(shares[i].across(ops[i], group.lanes), row_at(i), leads(i));
        shares[i].write(ops[i], row_at(i), splits[i]);
        shares[i].write_loose(ops[i], row_at(i), splits[i], group.lane);
    }
}

/* A row has at most WARP * Vectors whole vectors. */
template <int Vectors, int Rows, bool Ragged, typename Op>
const char *launch_short_rows(const rowcert_work &work, const Op &op) {
    using T = typename Op::element;
    const int64_t lanes = divide_up(work.columns / vector<T>::size, Vectors);
    const int lane_bits = lane_bits_for(most<int64_t>(
        lanes, Ragged && !whole_vectors<T>(work, op.inputs[0]) ? most_loose<T>(VECTOR_BYTES) : 1));
    const int64_t blocks = divide_up(work.rows, int64_t(SHORT_THREADS >> lane_bits) * Rows);
    return launch(work, short_rows<Op, Vectors, Rows, Ragged>, {blocks, SHORT_THREADS}, op,
                  lane_bits);
}

} // namespace tuned
