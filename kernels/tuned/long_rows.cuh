/* Long rows: a cluster of up to 16 blocks holds a row on chip, so that memory is read only once.
 *
 * Each warp takes a run of the row into registers, reduces it to a (max, sum) state and sends that
 * to every block. Every warp then merges all states, in the same order, and writes its run.
 * Exponentials are computed twice: those of a 16-bit row would take twice the registers.
 *
 * A row that does not fit goes by rounds. The last stays in registers, and a cluster parks the one
 * before in shared memory. The others are read again, the latest first, while the second-level
 * cache may still have them.
 *
 * A warp has no reads under way while it computes and waits. To keep memory busy all the same, it
 * asks that cache for its next run, or its first of a later row.
 */
#pragma once

#include "kernels/tuned/launch.cuh"
#include "kernels/tuned/share.cuh"

namespace tuned {

constexpr int LONG_VECTORS = 8; /* of all inputs, for each thread: half of its 64 registers */
/* In a cluster, a larger block gets half the threads and parks half of its share. So several fit on
 * a multiprocessor, and one reads while another writes. */
constexpr int CLUSTER_THREADS = 256;
/* How far ahead. Much further, and lines are evicted before their use. */
constexpr int PREFETCH_BYTES = 4 << 20;

struct long_plan {
    int run, rounds; /* a warp takes `run` vectors in each */
    int alignment, rows_ahead;
    uint32_t zero; /* see forget_widened() */
};

/* The row's state, from each warp's. */
template <bool HasMaximum> __device__ state merge_warps(const cluster_team &team, state own) {
    uint64_t letter;
    memcpy(&letter, &own, sizeof letter);
    team.exchange(letter, team.blocks);
    const auto state_of = [&](int warp) {
        state theirs;
        memcpy(&theirs, &team.box.letters[warp], sizeof theirs);
        return theirs;
    };
    float max = -INFINITY, sum = 0;
    if constexpr (HasMaximum) {
        NOT_UNROLLED
        for (int warp = team.lane; warp < team.warps; warp += WARP) {
            max = fmaxf(max, state_of(warp).max);
        }
        max = max_across_warp(max);
    }
    NOT_UNROLLED
    for (int warp = team.lane; warp < team.warps; warp += WARP) {
        const state theirs = state_of(warp);
        sum = fmaf(theirs.sum, HasMaximum ? term(theirs.max, shift_for(max)) : 1, sum);
    }
    return {max, sum_across(sum, WARP)};
}

template <typename Op>
__device__ void prefetch_run(const Op &op, long_plan plan, int64_t row, int first, int lane) {
    using T = typename Op::element;
    const auto split = row_split<T>::of(row_of<T>(op.inputs[0], row), op.columns, plan.alignment);
    UNROLLED
    for (const rowcert_input &input : op.inputs) {
        prefetch(split.body(row_of<T>(input, row)) + first,
                 least(split.vectors - first, plan.run) * VECTOR_BYTES, lane);
    }
}

/* To or from the thread's own places in a cluster's shared memory. */
template <bool Parks, typename T, int Inputs, int Vectors>
__device__ void exchange_parked([[maybe_unused]] vector<T> (&held)[Inputs][Vectors]) {
#if TUNED_CLUSTERS
    extern __shared__ uint4 parking[];
    UNROLLED
    for (int i = 0; i < Inputs * Vectors; i++) {
        vector<T> &parked = reinterpret_cast<vector<T> *>(parking)[i * blockDim.x + threadIdx.x];
        vector<T> &own = held[i % Inputs][i / Inputs];
        (Parks ? parked : own) = Parks ? own : parked;
    }
#endif
}

/* Without `ByRounds` there is one round. The loops' bookkeeping would make it spill. */
template <typename Op, bool ByRounds>
__global__ void __launch_bounds__(MAX_THREADS, 1) long_rows(const Op given, const long_plan plan) {
    using T = typename Op::element;
    SHARED(mailbox, box, 1);
    const cluster_team team(box[0]);
    Op op = given;
    const auto split =
        row_split<T>::of(row_of<T>(op.inputs[0], team.row), op.columns, plan.alignment);
    row_share<Op, LONG_VECTORS / Op::INPUTS, true, true> share;
    const auto first_of = [&](int round) { return (round * team.warps + team.warp) * plan.run; };
    const auto turn_to = [&](int round) {
        share.place(first_of(round) + team.lane, WARP,
                    least(first_of(round) + plan.run, split.vectors));
    };
    const bool parks = team.blocks > 1;

    state own = {-INFINITY, 0};
    const int last = ByRounds ? plan.rounds - 1 : 0;
    NOT_UNROLLED
    for (int round = 0;; round++) {
        turn_to(round);
        share.read(op, team.row, split);
        const int64_t next_row = team.row + (round < last ? 0 : plan.rows_ahead);
        if (next_row < op.rows) {
            prefetch_run(op, plan, next_row, first_of(round < last ? round + 1 : 0), team.lane);
        }
        op.begin(team.row, team.thread == 0);
        /* The loose elements, of which a row has fewer than a line has bytes, count once. */
        share.read_loose(op, team.row, split, round == last ? team.thread : LINE_BYTES);
        if constexpr (Op::HAS_MAXIMUM) {
            const float max = max_across_warp(fmaxf(share.max(op), own.max));
            own = {max, own.sum * term(own.max, shift_for(max))};
            if (Op::INPUTS > 1) {
                share.forget_widened(plan.zero);
            }
        }
        own.sum += share.sum(op, shift_for(own.max));
        if (round == last) {
            break;
        }
        if (parks && round == last - 1) {
            exchange_parked<true>(share.held);
        }
    }
    own.sum = sum_across(own.sum, WARP);
    op.conclude(merge_warps<Op::HAS_MAXIMUM>(team, own), team.row, team.thread == 0);

    if (sizeof(T) < sizeof(float) || Op::INPUTS > 1) {
        share.forget_widened(plan.zero);
    }
    share.write_loose(op, team.row, split, team.thread);
    NOT_UNROLLED
    for (int round = last;; round--) {
        share.write(op, team.row, split);
        if (round == 0) {
            break;
        }
        turn_to(round - 1);
        if (parks && round == last) {
            exchange_parked<false>(share.held);
        } else {
            share.read(op, team.row, split);
        }
    }
}

template <typename Op> const char *launch_long_rows(const rowcert_work &work, const Op &op) {
    using T = typename Op::element;
    constexpr int64_t longest_run = WARP * LONG_VECTORS / Op::INPUTS;
    constexpr int64_t line = LINE_BYTES / VECTOR_BYTES;
    const int64_t vectors = work.columns / vector<T>::size;
    grid_shape shape = cluster_for(work.rows, divide_up(vectors, longest_run));
    if (shape.blocks > 1 && shape.threads > CLUSTER_THREADS) {
        shape.threads = int(divide_up(shape.threads, int64_t(2) * WARP)) * WARP;
    }
    const int64_t warps = int64_t(shape.blocks) * shape.threads / WARP;
    const int64_t rounds = divide_up(vectors, warps * longest_run);
    shape.shared_bytes = rounds > 1 ? shape.threads * LONG_VECTORS * VECTOR_BYTES : 0;
    const int64_t round_bytes = divide_up(vectors, rounds) * VECTOR_BYTES * Op::INPUTS;
    /* From the start of a cache line, a warp's access covers four lines and not five. */
    const bool by_lines = warps * WARP >= most_loose<T>(LINE_BYTES);
    /* With no exponentials to compute, the reads follow one another closely enough. */
    const int64_t rows_ahead = Op::HAS_MAXIMUM ? divide_up(PREFETCH_BYTES, round_bytes) : work.rows;
    const long_plan plan = {int(divide_up(vectors, warps * rounds * line) * line), int(rounds),
                            by_lines ? LINE_BYTES : VECTOR_BYTES, int(rows_ahead), 0};
    return launch(work, rounds > 1 ? long_rows<Op, true> : long_rows<Op, false>, shape, op, plan);
}

} // namespace tuned
