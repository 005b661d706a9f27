/* Long rows: a cluster of up to 16 blocks holds a row on chip, so that memory is read only once.
 *
 * Each warp takes a run of the row into registers, reduces it to a (max, sum) state and sends that
 * to every block. Every warp then merges all states, in the same order, and writes its run.
 * Exponentials are computed twice: those of a 16-bit row would take twice the registers.
 *
 * A warp has no reads under way while it computes and waits. To keep memory busy all the same, it
 * asks the second-level cache for its run of a later row.
 */
#pragma once

#include "kernels/tuned/launch.cuh"
#include "kernels/tuned/row_math.cuh"

namespace tuned {

constexpr int LONG_VECTORS = 8; /* for each thread, in half of its 64 registers */
constexpr int64_t LONG_MOST_VECTORS = int64_t(MOST_WARPS) * WARP * LONG_VECTORS;
constexpr int LINE_BYTES = 128;
/* How far ahead. On an H200, 3 MiB costs 2% and 16 MiB 12%: lines are evicted before their use. */
constexpr int PREFETCH_BYTES = 8 << 20;

#if TUNED_DEVICE_PASS

/* The row's state, from each warp's. */
inline __device__ state merge_warps(const cluster_team &team, state own) {
    uint64_t letter;
    memcpy(&letter, &own, sizeof letter);
    team.exchange(letter, team.blocks);
    const auto state_of = [&](int warp) {
        state theirs;
        memcpy(&theirs, &team.box.letters[warp], sizeof theirs);
        return theirs;
    };
    float max = -INFINITY;
#pragma unroll 1
    for (int warp = team.lane; warp < team.warps; warp += WARP) {
        max = fmaxf(max, state_of(warp).max);
    }
    max = max_across_warp(max);
    float sum = 0;
#pragma unroll 1
    for (int warp = team.lane; warp < team.warps; warp += WARP) {
        sum = fmaf(state_of(warp).sum, term(state_of(warp).max, shift_for(max)), sum);
    }
    return {max, sum_across(sum, WARP)};
}

template <typename T> __device__ void prefetch_run(const T *x, row_split<T> split, int first) {
    const int vectors = min(split.vectors - first, WARP * LONG_VECTORS);
    if (vectors > 0) {
        asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(split.body(x) + first),
                     "r"(vectors * VECTOR_BYTES));
    }
}

#endif

template <typename T, row_op Op>
__global__ void __launch_bounds__(1024, 1)
    long_rows(const rowcert_call call, int alignment, int rows_ahead, bool masked_row_zero) {
#if TUNED_DEVICE_PASS
    __shared__ mailbox box;
    const cluster_team team(box);
    const int64_t row = team.row();
    const T *x = x_row<T>(call, row);
    const row_split<T> split(x, int(call.columns), alignment);
    const int first = team.warp * WARP * LONG_VECTORS + team.lane;

    team.open();
    row_share<T, LONG_VECTORS, 1> share;
    earlier_state<T, Op> earlier;
    share.read(x, split, first, WARP);
    if (team.lane == 0 && row + rows_ahead < call.rows) {
        const T *later = x_row<T>(call, row + rows_ahead);
        prefetch_run(later, row_split<T>(later, split.columns, alignment), first);
    }
    if (team.thread() == 0) {
        earlier.read(call, row);
    }
    share.read_loose(x, split, team.thread(), 0);

    const float max = max_across_warp(fmaxf(share.max(), earlier.max()));
    const float sum = share.sum(shift_for(max));
    const state whole = merge_warps(team, {max, sum_across(sum, WARP)});

    const finisher<Op> finish(whole, masked_row_zero);
    if (sizeof(T) < sizeof(float)) {
        share.forget_widened(unsigned(call.rows >> 63));
    }
    share.write(y_row<T>(call, row), split, first, WARP, finish);
    share.write_loose(y_row<T>(call, row), split, team.thread(), 0, finish);
    if (team.thread() == 0) {
        earlier.update(call, row, whole);
    }
#endif
}

/* A row is no longer than LONG_MOST_VECTORS vectors. */
template <typename T, row_op Op>
bool launch_long_rows(const char **error, const rowcert_call &call, bool masked_row_zero) {
    const int64_t warps = divide_up(call.columns, vector<T>::size * WARP * LONG_VECTORS);
    const grid_shape shape = cluster_for(call.rows, warps);
    /* From the start of a cache line, a warp's access covers four lines and not five. */
    const bool by_lines = shape.blocks * shape.threads >= most_loose<T>(LINE_BYTES);
    const int64_t rows_ahead = divide_up(PREFETCH_BYTES, call.columns * int64_t(sizeof(T)));
    return launch<long_rows<T, Op>>(error, shape, call, by_lines ? LINE_BYTES : VECTOR_BYTES,
                                    int(rows_ahead), masked_row_zero);
}

} // namespace tuned
