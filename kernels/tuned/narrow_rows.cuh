/* Narrow rows: from a tile, each lane of a group takes a run of the row into registers.
 *
 * A run that would pass the row's end is moved back, so that no read needs a condition. What it
 * then shares with an earlier lane's counts 0 times in the sum, and is not written.
 */
#pragma once

#include "kernels/tuned/share.cuh"
#include "kernels/tuned/tile.cuh"

namespace tuned {

constexpr int RUNS[] = {9, 10, 14};
constexpr int TILE_WARPS = TILE_THREADS / WARP;

/* With `is_dealt`, rows are dealt to the warps in turn. Otherwise a warp takes neighbours. */
template <typename Op, int Run>
__global__ void __launch_bounds__(TILE_THREADS)
    narrow_rows(const Op given, tile_plan plan, bool is_dealt) {
    using T = typename Op::element;
    SHARED(vector<T>, room, Op::INPUTS * TILE_ROOM);
    const tile<T> own(plan, given.inputs[0], given.rows, given.columns);
    UNROLLED
    for (int input = 0; input < Op::INPUTS; input++) {
        own.fill(room + input * TILE_ROOM, given.inputs[input]);
    }
    const lane_group group(plan.lane_bits);
    const int start = least(group.lane * Run, given.columns - Run);
    const int thread = int(threadIdx.x);
    const int index =
        is_dealt ? (thread % WARP >> plan.lane_bits) * TILE_WARPS + thread / WARP : group.index;
    float counts[Run];
    UNROLLED
    for (int i = 0; i < Run; i++) {
        counts[i] = start + i >= group.lane * Run ? 1 : 0;
    }
    __syncthreads();

    /* A row past the last works on what lies in the tile, and writes nothing outside it. */
    NOT_UNROLLED
    for (int first = 0; first < own.rows; first += group.per_block) {
        const int at = first + index;
        const bool leads = group.lane == 0 && at < own.rows;
        T *row = own.elements(room) + at * given.columns, *x = row + start;
        Op op = given;
        op.begin(own.first_row + least(at, own.rows - 1), leads);
        float z[Run], other[Run], max = op.earlier_max(), sum = 0;
        UNROLLED
        for (int i = 0; i < Run; i++) {
            other[i] = float(x[(Op::INPUTS - 1) * TILE_ROOM * vector<T>::size + i]);
            z[i] = op.logit(float(x[i]), other[i]);
            max = fmaxf(max, z[i]);
        }
        max = Op::HAS_MAXIMUM ? max_across(max, group.lanes) : 0;
        UNROLLED
        for (int i = 0; i < Run; i++) {
            sum = fmaf(counts[i], op.addend(z[i], other[i], shift_for(max)), sum);
        }
        op.conclude({max, sum_across(sum, group.lanes)}, own.first_row + at, leads);
        order_warp();
        const auto owns = [&](int column) { return at < own.rows && column / Run == group.lane; };
        write_with_target(op, own.first_row + at, row, owns, [&] {
            UNROLLED
            for (int i = 0; i < Run; i++) {
                const T result = narrow_one<T>(op.result(z[i], other[i]));
                if (counts[i] != 0) {
                    x[i] = result;
                }
            }
        });
    }
    __syncthreads();
    own.drain(given.output, room);
}

/* A multiprocessor's cycles for each element: for the instructions, as counted on Hopper, or else
 * for shared memory, where lanes that meet in a bank take turns. Half of the turns count again,
 * since the two never overlap fully. */
template <typename T> float narrow_cost(int columns, int run, bool is_dealt) {
    const int lane_bits = lane_bits_for(divide_up(columns, run)), lanes = 1 << lane_bits;
    if (columns < run || columns > lanes * run) {
        return INFINITY;
    }
    int turns = 0;
    for (int place = 0; place < 2; place++) {
        int in_bank[WARP] = {}, fullest = 0;
        for (int lane = 0, last = -1; lane < WARP; lane++) {
            const int row = (lane >> lane_bits) * (is_dealt ? TILE_WARPS : 1);
            const int element = row * columns + least(lane % lanes * run, columns - run) + place;
            const int word = element / vector<T>::per_word;
            fullest = most(fullest, in_bank[word % WARP] += word != last);
            last = word;
        }
        turns += fullest;
    }
    const int cycles = 2 * most(13 + 2 * lane_bits + 4 * run, turns * run) + turns * run;
    return float(cycles * lanes) / float(2 * WARP * columns);
}

/* A row has from RUNS[0] to WARP * RUNS[2] columns. */
template <typename Op> const char *launch_narrow_rows(const rowcert_work &work, const Op &op) {
    using T = typename Op::element;
    const auto cost = [&](int way) {
        return narrow_cost<T>(op.columns, RUNS[way / 2], way % 2 != 0);
    };
    int best = 0;
    float lowest = cost(0);
    for (int way = 1; way < 6; way++) {
        const float own = cost(way);
        best = own < lowest ? way : best;
        lowest = least(own, lowest);
    }
    const decltype(&narrow_rows<Op, RUNS[0]>) kernels[] = {
        narrow_rows<Op, RUNS[0]>, narrow_rows<Op, RUNS[1]>, narrow_rows<Op, RUNS[2]>};
    const tile_plan plan = tile_plan::of<T>(work.columns, RUNS[best / 2], TILE_THREADS);
    return launch(work, kernels[best / 2], plan.shape(work), op, plan, best % 2 != 0);
}

} // namespace tuned
