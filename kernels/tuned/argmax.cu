/* Argmax: threads stream a row in vectors, and keep only the vector with their best element.
 *
 * The loop finds a vector's maximum with packed instructions and never looks for its place. Each
 * thread does that once, at the end. Value and index then form one integer, a score, whose order
 * holds the tie and NaN rules, so any tree of integer maxima gives the same answer. A short row
 * goes to a group of lanes, a long one to a block or a cluster.
 */
#include "kernels/argmax/candidate.h"
#include "kernels/tuned/launch.cuh"

namespace tuned {
namespace {

/* Vectors that a thread has under way. */
constexpr int SHORT_BATCH = 4, LONG_BATCH = 8;
constexpr int MANY_ROWS = 8;

#if TUNED_DEVICE_PASS

template <bool NanWins> __device__ uint32_t rank_under(float value) {
    choices chosen = {};
    chosen.skip_nan = !NanWins;
    return rank_of(value, chosen);
}

/* The first or last place in a vector that holds `value`, which may be NaN. */
template <typename T> __device__ int place_of(vector<T> held, float value, bool ties_last) {
    float values[vector<T>::size];
    held.widen(values);
    unsigned places = 0;
#pragma unroll
    for (int i = 0; i < vector<T>::size; i++) {
        places |= (isnan(value) ? isnan(values[i]) : values[i] == value) ? 1U << i : 0;
    }
    return ties_last ? WARP - 1 - __clz(places) : __ffs(places) - 1;
}

/* Every score is above 0, which stands for no element. */
__device__ uint64_t score_of(uint32_t rank, int column, bool ties_last) {
    return uint64_t(rank) << 32 | unsigned(ties_last ? column : INT_MAX - column);
}

__device__ int64_t column_of(uint64_t score, bool ties_last) {
    return int64_t(ties_last ? score & INT_MAX : INT_MAX - (score & INT_MAX));
}

__device__ uint64_t best_across(uint64_t score, int lanes) {
    return across_lanes(score, lanes, [](uint64_t a, uint64_t b) { return max(a, b); });
}

__device__ uint64_t best_across_warp(uint64_t score) {
    const unsigned rank = __reduce_max_sync(~0U, unsigned(score >> 32));
    return uint64_t(rank) << 32 | __reduce_max_sync(~0U, score >> 32 == rank ? unsigned(score) : 0);
}

/* The best score in one thread's share of a row. */
template <typename T, bool NanWins, int Batch>
__device__ uint64_t best_of_share(const T *x, int columns, int thread, int threads,
                                  bool ties_last) {
    const row_split<T> split(x, columns, VECTOR_BYTES);
    /* The first loose element is read early, so that it costs no trip of its own. */
    T loose = split.loose_column(thread) < columns ? x[split.loose_column(thread)] : T();
    vector<T> best = {};
    uint32_t best_rank = 0;
    int best_index = -1;
#pragma unroll 1
    for (int first = thread; first < split.vectors; first += Batch * threads) {
        /* Past the end, the last vector is read again: that changes no answer, and loads without
         * conditions go out together. */
        const auto index_of = [&](int i) { return min(first + i * threads, split.vectors - 1); };
        vector<T> batch[Batch];
#pragma unroll
        for (int i = 0; i < Batch; i++) {
            batch[i] = load(split.body(x) + index_of(i));
        }
#pragma unroll
        for (int i = 0; i < Batch; i++) {
            const uint32_t rank = rank_under<NanWins>(batch[i].template largest<NanWins>());
            if (rank > best_rank || (ties_last && rank == best_rank)) {
                best = batch[i];
                best_rank = rank;
                best_index = index_of(i);
            }
        }
    }

    uint64_t score = 0;
    if (best_index >= 0) {
        const int place = place_of(best, best.template largest<NanWins>(), ties_last);
        score = score_of(best_rank, split.head + best_index * vector<T>::size + place, ties_last);
    }
#pragma unroll 1
    for (int number = thread; split.loose_column(number) < columns; number += threads) {
        const int column = split.loose_column(number);
        if (number != thread) {
            loose = x[column];
        }
        score = max(score, score_of(rank_under<NanWins>(float(loose)), column, ties_last));
    }
    return score;
}

#endif

template <typename T, bool NanWins>
__global__ void __launch_bounds__(256, 4)
    short_argmax(const rowcert_call call, int lane_bits, bool ties_last) {
#if TUNED_DEVICE_PASS
    const lane_group group(lane_bits);
    const int64_t row = int64_t(blockIdx.x) * group.per_block + group.index;
    const T *x = x_row<T>(call, row);
    const int columns = row < call.rows ? int(call.columns) : 0;
    const uint64_t score = best_across(
        best_of_share<T, NanWins, SHORT_BATCH>(x, columns, group.lane, group.lanes, ties_last),
        group.lanes);
    if (group.lane == 0 && row < call.rows) {
        *y_row<int64_t>(call, row) = column_of(score, ties_last);
    }
#endif
}

template <typename T, bool NanWins, int Batch>
__global__ void __launch_bounds__(1024, 1) long_argmax(const rowcert_call call, bool ties_last) {
#if TUNED_DEVICE_PASS
    __shared__ mailbox box;
    const cluster_team team(box);
    team.open();
    const T *x = x_row<T>(call, team.row());
    uint64_t score = best_of_share<T, NanWins, Batch>(x, int(call.columns), team.thread(),
                                                      team.warps * WARP, ties_last);
    team.exchange(best_across_warp(score), 1);
    if (team.warp == 0) {
#pragma unroll 1
        for (int warp = team.lane; warp < team.warps; warp += WARP) {
            score = max(score, box.letters[warp]);
        }
        score = best_across_warp(score);
        if (team.lane == 0) {
            *y_row<int64_t>(call, team.row()) = column_of(score, ties_last);
        }
    }
#endif
}

template <typename T, bool NanWins>
bool launch_argmax(const char **error, const rowcert_call &call, bool ties_last) {
    const int64_t vectors = divide_up(call.columns, vector<T>::size);
    if (vectors <= WARP * LONG_BATCH) {
        constexpr int threads = 128;
        /* Loose elements are read one after another: a lane takes at most four. */
        const int64_t loose =
            whole_vectors<T>(call) ? 0 : smaller(call.columns, most_loose<T>(VECTOR_BYTES));
        const int lane_bits = lane_bits_for(divide_up(std::max(vectors, loose), SHORT_BATCH));
        const grid_shape shape = {divide_up(call.rows, threads >> lane_bits), 1, threads};
        return launch<short_argmax<T, NanWins>>(error, shape, call, lane_bits, ties_last);
    }
    if (call.rows >= MANY_ROWS) {
        /* Two batches a thread or more, so that there is much reading to each reduction. */
        const int64_t warps = smaller(divide_up(vectors, 2 * WARP * LONG_BATCH), 32);
        return call.columns <= 1 << 30 &&
               launch<long_argmax<T, NanWins, LONG_BATCH>>(error, cluster_for(call.rows, warps),
                                                           call, ties_last);
    }
    /* Here latency is all, and a thread takes 32 elements. A few clusters cannot fill the GPU,
     * though, so the longest rows are left to the portable split design. */
    constexpr int batch = 32 / vector<T>::size;
    const int64_t warps = smaller(divide_up(vectors, WARP * batch), 128);
    return call.columns <= 1 << 20 && launch<long_argmax<T, NanWins, batch>>(
                                          error, cluster_for(call.rows, warps), call, ties_last);
}

} // namespace
} // namespace tuned

bool tuned_argmax(const char **error, const rowcert_call *call, tuned_format format,
                  tuned_rules rules) {
    return call->rows > 0 && call->columns > 0 && tuned::with_element(format, [&](auto element) {
               using T = decltype(element);
               return rules.nan_skipped
                          ? tuned::launch_argmax<T, false>(error, *call, rules.ties_last)
                          : tuned::launch_argmax<T, true>(error, *call, rules.ties_last);
           });
}
