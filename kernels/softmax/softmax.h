/* What the softmax designs share: the last step, and their list of variants.
 *
 * Each design is a template over the storage type T and the arithmetic type A, and computes
 * log_softmax as well. A thread writes only elements that no other thread has yet to read, so all
 * of them work in place.
 */
#ifndef KERNELS_SOFTMAX_SOFTMAX_H
#define KERNELS_SOFTMAX_SOFTMAX_H

#include "kernels/module/variant.h"
#include "kernels/parts/online.h"
#include "kernels/parts/shape.h"

/* Turns a row's elements into results, once the row's state is known. */
template <typename A> struct finisher {
    A max, scale;
    bool logarithmic;

    /* A masked row has s = 0, and 0/0 and (-inf) − log 0 are NaN. With s = 1 it gives 0 or -inf. */
    __device__ finisher(state<A> row, choices chosen)
        : max(row.max), logarithmic(chosen.logarithm) {
        const A sum = chosen.zero_masked && row.sum == A(0) ? A(1) : row.sum;
        scale = logarithmic ? logarithm(sum) : sum;
    }

    /* x − (m + log s) would lose log s beside a large m. */
    __device__ A operator()(A value) const {
        return logarithmic ? (value - shift_for(max)) - scale : weight(value, max) / scale;
    }
};

/* Writes y[0, count), by the whole block. */
template <typename T, typename A>
__device__ inline void block_finish(T *y, const T *x, int64_t count, finisher<A> finish) {
    for (int64_t at = int64_t(threadIdx.x) * READS; at < count; at += int64_t(blockDim.x) * READS) {
        A values[READS];
        for (int i = 0; i < READS; i++) {
            values[i] = at + i < count ? A(x[at + i]) : A(0);
        }
        for (int i = 0; i < READS; i++) {
            if (at + i < count) {
                y[at + i] = T(finish(values[i]));
            }
        }
    }
}

/* How many terms up to 1 can be summed in A without overflow. In f16, rounding upwards at each of
 * 100 levels leaves a sum below 1.06 n. */
template <typename A> inline constexpr int64_t widest_sum = INT64_MAX;
template <> inline constexpr int64_t widest_sum<f16> = 60000;

struct softmax_design {
    const char *name;
    const char *declares;
    int64_t max_columns = INT64_MAX;
    size_t (*scratch_bytes)(const rowcert_call *call) = nullptr;
    bool offers_log_softmax = false;
};

template <template <typename, typename> class Design, typename T, typename A>
void softmax_add_variant(const softmax_design &design, choices chosen) {
    variant added = {chosen.logarithm ? "log_softmax" : "softmax",
                     design.name,
                     dtype_name<T>,
                     accuracy_name<A>,
                     Design<T, A>::run,
                     design.declares,
                     design.scratch_bytes};
    added.max_columns = smaller(design.max_columns, widest_sum<A>);
    added.chosen = chosen;
    variant_add(added);
}

/* Six variants of softmax; the precise ones again with masked-row=zero; then log_softmax. */
template <template <typename, typename> class Design>
void softmax_add_design(const softmax_design &design) {
    for (int logarithm = 0; logarithm <= int(design.offers_log_softmax); logarithm++) {
        choices chosen = {};
        chosen.logarithm = logarithm != 0;
        if (!chosen.logarithm) {
            softmax_add_variant<Design, bf16, bf16>(design, chosen);
            softmax_add_variant<Design, f16, f16>(design, chosen);
        }
        softmax_add_variant<Design, float, double>(design, chosen);
        for (int zero = 0; zero <= 1; zero++) {
            chosen.zero_masked = zero != 0;
            softmax_add_variant<Design, bf16, float>(design, chosen);
            softmax_add_variant<Design, f16, float>(design, chosen);
            softmax_add_variant<Design, float, float>(design, chosen);
        }
    }
}

#endif
