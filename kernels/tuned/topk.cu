/* Top-k for routers: a group of lanes holds a row, and chooses twice.
 *
 * The k best elements lie in the k vectors with the best maxima. So the group first chooses those
 * vectors. Each of k lanes then reads one again, from the cache, and the group chooses among their
 * elements. No step depends on the data, so ties and NaN cost nothing.
 */
#include "kernels/tuned/launch.cuh"
#include "kernels/tuned/score.cuh"
#include "kernels/tuned/share.cuh"

namespace tuned {
namespace {

constexpr int LANE_ELEMENTS = 32;

template <typename T> struct choice {
    using score = std::conditional_t<sizeof(T) == sizeof(float), uint64_t, uint32_t>;

    rowcert_output index, weight;
    int k;
    unsigned rules;
    scoring<score> scores = {(rules & ROWCERT_TIES_LAST) != 0};
};

/* Gives lane j the group's j-th best score, for j below k, if there are that many. Subtracting the
 * last one wraps around, which makes the next below it the largest. */
template <int Lanes, typename Score, int Count>
__device__ Score choose(const Score (&scores)[Count], int lane, int k) {
    Score last = 0, own = 0;
    NOT_UNROLLED
    for (int place = 0; place < k; place++) {
        Score gap = scores[0] - last;
        UNROLLED
        for (int i = 1; i < Count; i++) {
            gap = most<Score>(gap, scores[i] - last);
        }
        last += best_across(gap, Lanes);
        own = lane == place ? last : own;
    }
    return own;
}

template <typename T, bool NanWins, int Lanes>
__global__ void __launch_bounds__(SHORT_THREADS)
    topk(const softmax<T> given, const choice<T> asked) {
    constexpr int SIZE = vector<T>::size, VECTORS = LANE_ELEMENTS / SIZE;
    const auto &scores = asked.scores;
    const int lane = int(threadIdx.x % Lanes);
    const int own_row = int(blockIdx.x * (SHORT_THREADS / Lanes) + threadIdx.x / Lanes);
    const int row = least(own_row, given.rows - 1);
    const T *x = row_of<T>(given.inputs[0], row);
    const row_split<T> split = {given.columns, 0, given.columns / SIZE};
    softmax<T> op = given;
    row_share<softmax<T>, VECTORS, false> share;
    share.place(lane, Lanes, split.vectors);
    share.read(op, row, split);

    typename choice<T>::score of_vectors[VECTORS], of_elements[SIZE];
    UNROLLED
    for (int i = 0; i < VECTORS; i++) {
        const uint32_t rank = rank_under<NanWins>(share.held[0][i].template largest<NanWins>());
        of_vectors[i] = share.has(i) ? scores.of(rank, lane + i * Lanes) : 0;
    }
    const bool is_logits = (asked.rules & ROWCERT_WEIGHTS_LOGITS) != 0;
    if (!is_logits) {
        op.conclude(share.across(op, Lanes), row, false);
    }
    const auto best = choose<Lanes>(of_vectors, lane, asked.k);
    const bool has_vector = lane < least(asked.k, split.vectors);
    const int best_vector = has_vector ? scores.column(best) : 0;
    float values[SIZE];
    load(split.body(x) + best_vector).widen(values);
    UNROLLED
    for (int i = 0; i < SIZE; i++) {
        const uint32_t rank = rank_under<NanWins>(values[i]);
        of_elements[i] = has_vector ? scores.of(rank, (best_vector * SIZE) + i) : 0;
    }
    const auto chosen = choose<Lanes>(of_elements, lane, asked.k);
    const int column = lane < asked.k ? scores.column(chosen) : 0;

    float weight = 0;
    if (lane < asked.k) {
        weight = is_logits ? float(x[column]) : op.result(float(x[column]), 0);
    }
    if ((asked.rules & ROWCERT_WEIGHTS_RENORMALIZED) != 0) {
        weight /= op.divisor({0, sum_across(weight, Lanes)});
    }
    if (lane < asked.k && own_row < given.rows) {
        row_of<float>(asked.weight, row)[lane] = weight;
        if ((asked.rules & ROWCERT_INDEX_I32) != 0) {
            row_of<int32_t>(asked.index, row)[lane] = column;
        } else {
            row_of<int64_t>(asked.index, row)[lane] = column;
        }
    }
}

template <int Lanes, typename T>
const char *launch_topk(const rowcert_work &work, const softmax<T> &op, const choice<T> &asked) {
    const bool skips_nan = (work.rules & ROWCERT_NAN_SKIPPED) != 0;
    return launch(work, skips_nan ? topk<T, false, Lanes> : topk<T, true, Lanes>,
                  {divide_up(work.rows, SHORT_THREADS / Lanes), SHORT_THREADS}, op, asked);
}

} // namespace
} // namespace tuned

const char *rowcert_launch_topk(rowcert_work work, rowcert_output index, rowcert_output weight,
                                rowcert_input x, int k) {
    using namespace tuned;
    return with_element(work, [&](auto element) {
        using T = decltype(element);
        const int64_t lanes = most<int64_t>(k, divide_up(work.columns, LANE_ELEMENTS));
        if (k < 1 || k > work.columns || lanes > WARP || !whole_vectors<T>(work, x)) {
            return &rowcert_not_served[0];
        }
        const softmax<T> op = {int(work.rows),
                               int(work.columns),
                               {x},
                               {},
                               (work.rules & ROWCERT_MASKED_ROW_ZERO) != 0};
        const choice<T> asked = {index, weight, k, work.rules};
        return lanes <= 8    ? launch_topk<8>(work, op, asked)
               : lanes <= 16 ? launch_topk<16>(work, op, asked)
                             : launch_topk<WARP>(work, op, asked);
    });
}
