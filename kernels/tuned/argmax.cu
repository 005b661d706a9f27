/* Argmax: threads stream a row in vectors, and keep only the vector with their best element.
 *
 * The loop finds a vector's maximum with packed instructions and never looks for its place. Each
 * thread does that once, at the end. A short row goes to a group of lanes, a long one to a block or
 * a cluster. Narrow rows that would be mostly head and tail go through a tile.
 */
#include "kernels/tuned/score.cuh"
#include "kernels/tuned/tile.cuh"

namespace tuned {
namespace {

/* A batch is the vectors that a thread has under way. The kernels' launch bounds leave the compiler
 * the registers for that; otherwise it saves them by reading one after another. */
constexpr int LONG_BATCH = 8;
constexpr int MANY_ROWS = 8;
constexpr int ENOUGH_WARPS = 16384; /* to fill a card several times over */

struct search {
    int rows, columns;
    rowcert_input x;
    int64_t *index;
    scoring<uint64_t> scores;
};

/* The first or last place in a vector that holds `value`, which may be NaN. */
template <typename T> __device__ int place_of(vector<T> held, float value, bool ties_last) {
    float values[vector<T>::size];
    held.widen(values);
    int place = 0;
    const auto find = [&](auto matches) {
        constexpr int last = vector<T>::size - 1;
        if (ties_last) {
            UNROLLED
            for (int i = 1; i <= last; i++) {
                place = matches(values[i]) ? i : place;
            }
        } else {
            UNROLLED
            for (int i = last; i >= 0; i--) {
                place = matches(values[i]) ? i : place;
            }
        }
    };
    if (is_nan(value)) {
        find([](float one) { return is_nan(one); });
    } else {
        find([&](float one) { return one == value; });
    }
    return place;
}

/* The best score in one thread's share of a row. */
template <typename T, bool NanWins, int Batch>
__device__ uint64_t best_of_share(const T *x, int columns, int thread, int threads,
                                  scoring<uint64_t> scores) {
    const auto split = row_split<T>::of(x, columns, VECTOR_BYTES);
    /* The first loose element is read early, so that it costs no trip of its own. */
    T loose = split.loose_column(thread) < columns ? x[split.loose_column(thread)] : T();
    vector<T> best = {};
    uint32_t best_rank = 0;
    int best_index = -1;
    NOT_UNROLLED
    for (int first = thread; first < split.vectors; first += Batch * threads) {
        /* Past the end, the last vector is read again: that changes no answer, and loads without
         * conditions go out together. */
        const auto index_of = [&](int i) { return least(first + i * threads, split.vectors - 1); };
        vector<T> batch[Batch];
        UNROLLED
        for (int i = 0; i < Batch; i++) {
            batch[i] = load(split.body(x) + index_of(i));
        }
        UNROLLED
        for (int i = 0; i < Batch; i++) {
            const uint32_t rank = rank_under<NanWins>(batch[i].template largest<NanWins>());
            if (rank > best_rank || (scores.ties_last && rank == best_rank)) {
                best = batch[i];
                best_rank = rank;
                best_index = index_of(i);
            }
        }
    }

    uint64_t score = 0;
    if (best_index >= 0) {
        const int place = place_of(best, best.template largest<NanWins>(), scores.ties_last);
        score = scores.of(best_rank, split.head + best_index * vector<T>::size + place);
    }
    NOT_UNROLLED
    for (int number = thread; split.loose_column(number) < columns; number += threads) {
        const int column = split.loose_column(number);
        if (number != thread) {
            loose = x[column];
        }
        score = most(score, scores.of(rank_under<NanWins>(float(loose)), column));
    }
    return score;
}

/* The best score of x[start, end). Plain comparisons find it, unless it is a NaN or -inf. */
template <typename T, bool NanWins>
__device__ uint64_t best_of_run(const T *x, int start, int end, scoring<uint64_t> scores) {
    float best = -INFINITY;
    int place = start;
    const auto scan = [&](auto replaces) {
        UNROLLED_BY_4
        for (int column = start; column < end; column++) {
            const float value = float(x[column]);
            place = replaces(value, best) ? column : place;
            best = max_of<NanWins>(best, value);
        }
    };
    if (scores.ties_last) {
        scan([](float value, float before) { return value >= before; });
    } else {
        scan([](float value, float before) { return value > before; });
    }
    if (best > -INFINITY) {
        return scores.of(rank_under<NanWins>(best), place);
    }
    uint64_t score = 0;
    NOT_UNROLLED
    for (int column = start; column < end; column++) {
        score = most(score, scores.of(rank_under<NanWins>(float(x[column])), column));
    }
    return score;
}

template <typename T, bool NanWins>
__global__ void __launch_bounds__(TILE_THREADS) narrow_argmax(const search job, tile_plan plan) {
    SHARED(vector<T>, room, TILE_ROOM);
    const tile<T> own(plan, job.x, job.rows, job.columns);
    own.fill(room, job.x);
    __syncthreads();
    const lane_group group(plan.lane_bits);
    /* An odd run spreads the lanes over the banks. */
    const int run = (((job.columns - 1) >> plan.lane_bits) + 1) | 1;
    const int start = group.lane * run, end = least(start + run, job.columns);
    NOT_UNROLLED
    for (int first = 0; first < own.rows; first += group.per_block) {
        const int at = first + group.index;
        const T *x = own.elements(room) + at * job.columns;
        const uint64_t score = best_across(
            best_of_run<T, NanWins>(x, start, at < own.rows ? end : 0, job.scores), group.lanes);
        if (group.lane == 0 && at < own.rows) {
            job.index[own.first_row + at] = job.scores.column(score);
        }
    }
}

template <typename T, bool NanWins, int Batch>
__global__ void __launch_bounds__(SHORT_THREADS, 8) short_argmax(const search job, int lane_bits) {
    const lane_group group(lane_bits);
    const int row = int(blockIdx.x) * group.per_block + group.index;
    const uint64_t own =
        best_of_share<T, NanWins, Batch>(row_of<T>(job.x, row), row < job.rows ? job.columns : 0,
                                         group.lane, group.lanes, job.scores);
    const uint64_t score = best_across(own, group.lanes);
    if (group.lane == 0 && row < job.rows) {
        job.index[row] = job.scores.column(score);
    }
}

template <typename T, bool NanWins, int Batch>
__global__ void __launch_bounds__(MAX_THREADS, 1) long_argmax(const search job) {
    SHARED(mailbox, box, 1);
    const cluster_team team(box[0]);
    uint64_t score = best_of_share<T, NanWins, Batch>(row_of<T>(job.x, team.row), job.columns,
                                                      team.thread, team.warps * WARP, job.scores);
    team.exchange(best_across_warp(score), 1);
    if (team.thread < wave_size()) {
        NOT_UNROLLED
        for (int warp = team.lane; warp < team.warps; warp += WARP) {
            score = most(score, team.box.letters[warp]);
        }
        score = best_across_warp(score);
        if (team.thread == 0) {
            job.index[team.row] = job.scores.column(score);
        }
    }
}

template <typename T, bool NanWins>
const char *launch_short_argmax(const rowcert_work &work, const search &job, bool is_whole) {
    /* A lane takes up to eight vectors, and eight loose elements, which it reads one by one. */
    const int64_t vectors = work.columns / vector<T>::size;
    const int64_t loose = is_whole ? 0 : smaller(work.columns, most_loose<T>(VECTOR_BYTES));
    const int64_t each = vectors <= 20 ? 5 : 8;
    const int lane_bits = lane_bits_for(most(divide_up(loose, 8), divide_up(vectors, each)));
    const int64_t share = divide_up(vectors, 1 << lane_bits);
    const auto kernel = share % 5 == 0                ? short_argmax<T, NanWins, 5>
                        : share < 3 || share % 3 == 0 ? short_argmax<T, NanWins, 3>
                                                      : short_argmax<T, NanWins, 4>;
    return launch(work, kernel, {divide_up(work.rows, SHORT_THREADS >> lane_bits), SHORT_THREADS},
                  job, lane_bits);
}

template <typename T, bool NanWins>
const char *launch_argmax(const rowcert_work &work, const search &job) {
    const int64_t vectors = work.columns / vector<T>::size;
    const bool is_whole = whole_vectors<T>(work, job.x);
    constexpr int longest_run = TILE_VECTORS * vector<T>::size - 1;
    if (job.x.stride == work.columns && (is_whole ? vectors < 2 : work.columns < 64)) {
        const tile_plan plan = tile_plan::of<T>(work.columns, longest_run, WARP);
        return launch(work, narrow_argmax<T, NanWins>, plan.shape(work), job, plan);
    }
    if (vectors <= int64_t(WARP) * 2 * LONG_BATCH) {
        return launch_short_argmax<T, NanWins>(work, job, is_whole);
    }
    if (work.rows >= MANY_ROWS) {
        /* Two batches a thread or more, so that there is much reading to each reduction. A row
         * gets a cluster only where blocks would be too few to end together. */
        const int64_t enough = most<int64_t>(divide_up(ENOUGH_WARPS, work.rows), 4);
        const int64_t warps =
            least(divide_up(vectors, int64_t(2) * WARP * LONG_BATCH), least<int64_t>(enough, 256));
        return launch(work, long_argmax<T, NanWins, LONG_BATCH>,
                      cluster_for(work.rows, warps, warps > 16), job);
    }
    /* Here latency is all, and a thread takes 32 elements. */
    constexpr int batch = 32 / vector<T>::size;
    const int64_t warps = smaller(divide_up(vectors, int64_t(WARP) * batch), 128);
    return launch(work, long_argmax<T, NanWins, batch>, cluster_for(work.rows, warps), job);
}

} // namespace
} // namespace tuned

const char *rowcert_launch_argmax(rowcert_work work, int64_t *index, rowcert_input x) {
    return tuned::with_element(work, [&](auto element) {
        using T = decltype(element);
        const tuned::search job = {
            int(work.rows), int(work.columns), x, index, {(work.rules & ROWCERT_TIES_LAST) != 0}};
        return (work.rules & ROWCERT_NAN_SKIPPED) != 0 ? tuned::launch_argmax<T, false>(work, job)
                                                       : tuned::launch_argmax<T, true>(work, job);
    });
}
