/* topk, `rounds`: k searches by one block, each for the best entry that comes after the last in
 * argmax's total order. Nothing is overwritten, so no value can make a column come twice. */
#pragma once

#include "kernels/argmax/candidate.h"
#include "kernels/parts/tensor.h"
#include "kernels/softmax/softmax.h"

struct topk_tensors {
    tensor bias, index, weight;
    int64_t k;
    bool has_short_indices;

    explicit topk_tensors(const rowcert_call &call)
        : bias(call, "bias"), index(call, "index"), weight(call, "weight"),
          k(rowcert_find_tensor(&call, "index")->shape[1]),
          has_short_indices(strcmp(rowcert_find_tensor(&call, "index")->dtype, "i32") == 0) {}

    __device__ void store_index(int64_t row, int64_t place, int64_t column) const {
        if (has_short_indices) {
            index.at<int32_t>(row, place) = int32_t(column);
        } else {
            index.at<int64_t>(row, place) = column;
        }
    }
};

/* The best of the entries that come after `last`, by the whole block. */
template <typename Rank>
__device__ inline candidate block_next(candidate last, int64_t count, by_rank better, Rank rank) {
    candidate best = no_candidate();
    for (int64_t at = threadIdx.x; at < count; at += blockDim.x) {
        const candidate own = {at, rank(at)};
        best = last.index < 0 || better(last, own).index != at ? better(best, own) : best;
    }
    return block_reduce(best, no_candidate(), better);
}

template <typename T, typename A = precise<T>>
__global__ void __launch_bounds__(MAX_THREADS)
    topk_kernel(rowcert_call call, topk_tensors given, choices chosen) {
    const topk_tensors &all = in_memory(given);
    for (int64_t row = blockIdx.x; row < call.rows; row += gridDim.x) {
        const T *x = x_row<T>(call, row);
        const finisher<A> probability(block_scan<A>(x, call.columns), chosen);
        const auto rank = [&](int64_t at) {
            return rank_of(all.bias.data != nullptr
                               ? probability(A(x[at])) + all.bias.load<A>(row, at)
                               : A(x[at]),
                           chosen);
        };
        candidate last = no_candidate();
        A sum = 0;
        for (int64_t place = 0; place < all.k; place++) {
            last = block_next(last, call.columns, by_rank{chosen.last_tie}, rank);
            if (threadIdx.x == 0) {
                const A logit = A(x[last.index]);
                const A weight = chosen.weights == weighting::logits ? logit : probability(logit);
                all.store_index(row, place, last.index);
                all.weight.at<A>(row, place) = weight;
                sum += weight;
            }
        }
        const bool divides = threadIdx.x == 0 && chosen.weights == weighting::renormalized &&
                             !(chosen.zero_masked && sum == 0);
        for (int64_t place = 0; divides && place < all.k; place++) {
            all.weight.at<A>(row, place) /= sum;
        }
    }
}

template <typename T> const char *topk_rounds(const rowcert_call &call, choices chosen) {
    return launch(topk_kernel<T>, grid_for(call.rows), block_for(call.columns), call,
                  topk_tensors(call), chosen);
}
