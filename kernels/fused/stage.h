/* The logit stage: z = softcap·tanh(scale·x / softcap) + slope·bias, with entries hidden by a mask
 * or a length, and a sink. A term that the call lacks is left out. */
#pragma once

#include "kernels/parts/online.h"
#include "kernels/parts/shape.h"
#include "kernels/parts/tensor.h"

struct stage_terms {
    double scale, softcap; /* no cap is 0 */
    tensor bias, slope, mask, lengths, sink;

    explicit stage_terms(const rowcert_call &call)
        : scale(parameter(call, "scale", 1)), softcap(parameter(call, "softcap", 0)),
          bias(call, "bias"), slope(call, "slope"), mask(call, "mask"), lengths(call, "lengths"),
          sink(call, "sink") {}

    static double parameter(const rowcert_call &call, const char *name, double absent) {
        const double *found = rowcert_find_parameter(&call, name);
        return found != nullptr ? *found : absent;
    }

    __device__ bool masks(int64_t row, int64_t at) const {
        return mask.data != nullptr && mask.at<uint8_t>(row, at) == 0;
    }

    /* The logit of entry `at` of a row, if nothing else hides it. A hidden entry may hold NaN, so
     * `x` is not called for it: adding -inf to that would not do. */
    template <typename A, typename Read>
    __device__ A logit(int64_t row, int64_t at, A own_slope, Read x) const {
        const A offset = bias.data != nullptr ? bias.load<A>(row, at) : 0;
        if (offset == -INFINITY || masks(row, at)) {
            return -INFINITY;
        }
        /* A plain product could be fused with the subtraction of the maximum, and so differ from
         * the logit that gave that maximum. */
        const A score = fma(A(scale), x(), A(0)), cap = A(softcap);
        return (cap > 0 ? cap * tanh(score / cap) : score) + own_slope * offset;
    }
};

/* One row's logits, which are worked out as they are read. */
template <typename T, typename A> struct logits {
    const stage_terms &terms;
    const T *x;
    int64_t row, length;
    A slope, sink;

    __device__ logits(const rowcert_call &call, const stage_terms &all, int64_t own)
        : terms(all), x(x_row<T>(call, own)), row(own),
          length(all.lengths.data != nullptr ? all.lengths.at<int32_t>(own) : call.columns),
          slope(all.slope.data != nullptr ? all.slope.at<float>(own) : 1),
          sink(all.sink.data != nullptr ? all.sink.at<float>(own) : -INFINITY) {}

    __device__ A operator[](int64_t column) const {
        return column < length ? terms.logit(row, column, slope, [&] { return A(x[column]); })
                               : A(-INFINITY);
    }

    /* Of a logit by its x. */
    __device__ A derivative(int64_t column) const {
        if (column >= length || terms.masks(row, column) ||
            (terms.bias.data != nullptr && terms.bias.load<A>(row, column) == -INFINITY)) {
            return 0;
        }
        const A scale = A(terms.scale), cap = A(terms.softcap);
        const A t = cap > 0 ? tanh(scale * A(x[column]) / cap) : 0;
        return scale * (1 - t * t);
    }

    /* The sink joins once, when the threads have been merged. */
    __device__ state<A> with_sink(state<A> shown) const {
        const A max = larger(shown.max, sink);
        return {max, state_sum_from(shown, max) + weight(sink, max)};
    }
};
