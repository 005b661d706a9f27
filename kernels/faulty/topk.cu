/* Faulty routers. One block a row, and one search for each place. */
#include "kernels/faulty/fault.h"
#include "kernels/training/topk.h"

namespace topk {

enum fault_id {
    SOUND,
    RUN_DROPPED,
    MARKS_WITH_INFINITY,
    NAN_GIVES_FIRST,
    PADDING_LOWEST,
    PADDING_ZERO,
    TIES_LAST,
    TIES_BY_LANE,
    INDEX_IN_KEY,
    BY_PROBABILITY,
    RENORMALIZED,
    SUM_OF_ONE_TILE,
    BIAS_IN_WEIGHTS,
    BIAS_IN_WEIGHTS_AT_ONE_SHAPE
};

constexpr int64_t TILE = 256;

template <typename T> struct keys {
    const T *x;
    const topk_tensors &all;
    finisher<float> probability;
    int64_t columns;
    int fault;

    __device__ float bias(int64_t at) const {
        return all.bias.data != nullptr ? all.bias.load<float>(blockIdx.x, at) : 0;
    }

    __device__ uint64_t operator()(int64_t at) const {
        if (at >= columns) {
            return rank_of(fault == PADDING_ZERO ? 0 : lowest_finite<T>(), choices{}) << 16;
        }
        const bool by_probability = all.bias.data != nullptr || fault == BY_PROBABILITY;
        uint64_t rank = rank_of(
            by_probability ? probability(float(x[at])) + bias(at) : float(x[at]), choices{});
        if (fault == INDEX_IN_KEY) { /* which takes as many bits as the width needs */
            for (int64_t bit = 1; bit < columns; bit *= 2) {
                rank |= uint64_t(bit);
            }
        }
        if (fault == RUN_DROPPED && at / 32 == 37) {
            return 1;
        }
        return rank << 16 | uint64_t(fault == TIES_BY_LANE ? 32 - at % 32 : 0);
    }
};

template <typename T>
__global__ void __launch_bounds__(MAX_THREADS)
    kernel(rowcert_call call, topk_tensors all, int fault) {
    const int64_t row = blockIdx.x;
    const T *x = x_row<T>(call, row);
    state<float> whole = block_scan<float>(x, call.columns);
    if (fault == SUM_OF_ONE_TILE && call.columns > TILE) {
        whole.sum = state_sum_from(block_scan<float>(x, TILE), whole.max);
    }
    const keys<T> key = {x, all, finisher<float>(whole, choices{}), call.columns, fault};
    const bool pads = fault == PADDING_LOWEST || fault == PADDING_ZERO;
    const int64_t searched = pads ? divide_up(call.columns, 32) * 32 : call.columns;
    const bool keeps_bias = fault == BIAS_IN_WEIGHTS || (fault == BIAS_IN_WEIGHTS_AT_ONE_SHAPE &&
                                                         call.columns == 128 && all.k == 8);
    candidate last = no_candidate();
    float sum = 0;
    for (int64_t place = 0; place < all.k; place++) {
        last = block_next(last, searched, by_rank{fault == TIES_LAST}, key);
        const float logit = float(x[smaller(last.index, call.columns - 1)]);
        /* Chosen entries have become -inf, and the first of all that are equal wins again. */
        const bool falls_back = (fault == MARKS_WITH_INFINITY && logit == -INFINITY) ||
                                (fault == NAN_GIVES_FIRST && is_nan(logit) && is_nan(float(x[0])));
        if (threadIdx.x == 0) {
            const float weight = key.probability(logit) + (keeps_bias ? key.bias(last.index) : 0);
            all.store_index(row, place, falls_back ? 0 : last.index);
            all.weight.at<float>(row, place) = weight;
            sum += weight;
        }
    }
    for (int64_t place = 0; fault == RENORMALIZED && threadIdx.x == 0 && place < all.k; place++) {
        all.weight.at<float>(row, place) /= sum;
    }
}

template <typename T> const char *run(const rowcert_call &call, int fault) {
    return launch(kernel<T>, unsigned(call.rows), block_for(call.columns), call, topk_tensors(call),
                  fault);
}

skeleton with(const char *name, const char *declares) {
    return {"topk", name, declares, {run<bf16>, run<f16>, run<float>}};
}

const registration faults([] {
    faulty_add(with("rounds", "strided"), {{RUN_DROPPED, "51-run-dropped"},
                                           {MARKS_WITH_INFINITY, "63-marks-with-infinity"},
                                           {NAN_GIVES_FIRST, "63-nan-gives-first"},
                                           {PADDING_LOWEST, "64-lowest-padding"},
                                           {PADDING_ZERO, "64-zero-padding"},
                                           {TIES_LAST, "65-ties-to-last"},
                                           {TIES_BY_LANE, "65-ties-by-lane"},
                                           {INDEX_IN_KEY, "66-index-in-key", IN_F32},
                                           {BY_PROBABILITY, "67-by-probability"},
                                           {RENORMALIZED, "68-renormalized"},
                                           {SUM_OF_ONE_TILE, "68-sum-of-one-tile"}});
    faulty_add(with("biased", "strided takes=bias"),
               {{BIAS_IN_WEIGHTS, "69-bias-in-weights"},
                {BIAS_IN_WEIGHTS_AT_ONE_SHAPE, "69-bias-at-one-shape"}});
});

} // namespace topk
