/* Faulty kernels with the logit stage, another format for y, or f64. Two passes, one block a row.
 */
#include "kernels/faulty/fault.h"
#include "kernels/fused/stage.h"

namespace fused {

enum fault_id {
    SOUND,
    MAXIMUM_BEFORE_SCALE,
    MAXIMUM_BEFORE_BIAS,
    SCALE_16,
    LOGITS_16,
    BIAS_SCALED,
    CAP_AFTER_BIAS,
    CAP_AFTER_MASK,
    PADDING_CAPPED,
    FILL_10000,
    FILL_LOWEST,
    MASK_ADDED,
    MAXIMUM_OVER_HIDDEN,
    LENGTH_SHORT,
    LENGTH_LONG,
    OTHER_SLOPE,
    OTHER_MASK,
    OTHER_SINK,
    SINK_SCALED,
    SINK_FOR_EACH_BLOCK,
    SINK_OUTSIDE_MAXIMUM,
    SINK_IN_BASE_2,
    OUTPUT_16,
    EXP_IN_F32,
    SUM_IN_F32
};

constexpr int64_t TILE = 256;

template <typename T, typename A> struct faulty_logits : logits<T, A> {
    int64_t columns, mask_row;
    int fault;

    __device__ faulty_logits(const rowcert_call &call, const stage_terms &all, int64_t own,
                             int switched)
        : logits<T, A>(call, all, own), columns(call.columns),
          mask_row(switched == OTHER_MASK ? own / 2 * 2 : own), fault(switched) {
        if (fault == OTHER_SLOPE) {
            this->slope = all.slope.at<float>(0);
        }
        if (fault == OTHER_SINK) {
            this->sink = all.sink.at<float>(own % 4);
        }
        this->sink *= fault == SINK_SCALED ? A(all.scale) : 1;
        this->length += fault == LENGTH_LONG && this->length < columns;
        this->length -= fault == LENGTH_SHORT && this->length < columns;
    }

    __device__ A cap(A value) const {
        const A softcap = A(this->terms.softcap);
        return softcap > 0 ? softcap * tanh(value / softcap) : value;
    }

    __device__ A shown(int64_t column, bool is_scaled, bool is_biased) const {
        const stage_terms &all = this->terms;
        A bias = all.bias.data != nullptr ? this->slope * all.bias.load<A>(this->row, column) : 0;
        if (bias == -INFINITY) {
            return bias;
        }
        bias = is_biased ? bias * (fault == BIAS_SCALED ? A(all.scale) : 1) : 0;
        const A scale = fault == SCALE_16 ? through_16_bits<T>(float(all.scale)) : A(all.scale);
        const A score = (is_scaled ? scale : 1) * A(this->x[column]);
        const A z = fault == CAP_AFTER_BIAS || fault == CAP_AFTER_MASK ? cap(score + bias)
                                                                       : cap(score) + bias;
        return fault == LOGITS_16 ? through_16_bits<T>(float(z)) : z;
    }

    /* With `for_maximum`, what the first pass takes for the logit. */
    __device__ A read(int64_t column, bool for_maximum = false) const {
        if (column >= this->length) {
            return fault == PADDING_CAPPED && column >= columns ? cap(-INFINITY) : -INFINITY;
        }
        const tensor &mask = this->terms.mask;
        const bool is_hidden = mask.data != nullptr && mask.at<uint8_t>(mask_row, column) == 0;
        A z = -INFINITY;
        if (!is_hidden || (for_maximum && fault == MAXIMUM_OVER_HIDDEN)) {
            z = shown(column, !(for_maximum && fault == MAXIMUM_BEFORE_SCALE),
                      !(for_maximum && fault == MAXIMUM_BEFORE_BIAS));
        } else if (fault == MASK_ADDED) {
            z += shown(column, true, true);
        } else if (fault == FILL_10000 || fault == FILL_LOWEST) {
            z = fault == FILL_10000 ? -10000 : lowest_finite<float>();
        }
        return fault == CAP_AFTER_MASK && z == -INFINITY ? cap(z) : z;
    }
};

template <typename A> __device__ inline A term(A value, A max, int fault) {
    return fault == EXP_IN_F32 ? expf(float(value - shift_for(max))) : weight(value, max);
}

template <typename A> __device__ inline A sink_term(A sink, A max, int64_t columns, int fault) {
    if (fault == SINK_IN_BASE_2) {
        /* Only a sink that overflows goes wrong here, which keeps this fault apart from kind 7. */
        return sink * A(M_LOG2E) == INFINITY ? NAN : weight(sink, max);
    }
    return weight(sink, max) * A(fault == SINK_FOR_EACH_BLOCK ? divide_up(columns, TILE) : 1);
}

template <typename T, bool has_elements, typename A = precise<T>>
__global__ void __launch_bounds__(MAX_THREADS)
    kernel(rowcert_call call, stage_terms terms, tensor y, int fault) {
    const int64_t row = blockIdx.x, padded = divide_up(call.columns, TILE) * TILE;
    const faulty_logits<T, A> z(call, terms, row, fault);
    A max = fault == SINK_OUTSIDE_MAXIMUM ? -INFINITY : z.sink, sum = 0;
    for (int64_t i = threadIdx.x; i < padded; i += blockDim.x) {
        max = larger(max, z.read(i, true));
    }
    max = block_max(max);
    for (int64_t i = threadIdx.x; i < padded; i += blockDim.x) {
        sum += term(z.read(i), max, fault);
    }
    sum = block_sum(fault == SUM_IN_F32 ? float(sum) : sum) +
          sink_term(z.sink, max, call.columns, fault);
    for (int64_t i = threadIdx.x; i < (has_elements ? call.columns : 1); i += blockDim.x) {
        const A result = has_elements      ? term(z.read(i), max, fault) / sum
                         : max == INFINITY ? max
                                           : shift_for(max) + logarithm(sum);
        y.store(row, i, fault == OUTPUT_16 ? A(through_16_bits<T>(float(result))) : result);
    }
}

template <typename T, bool has_elements = true>
const char *run(const rowcert_call &call, int fault) {
    return launch(kernel<T, has_elements>, unsigned(call.rows), block_for(call.columns), call,
                  stage_terms(call), tensor(call, "y"), fault);
}

skeleton softmax(const char *name, const char *declares) {
    return {"softmax", name, declares, {run<bf16>, run<f16>, run<float>}};
}

const registration faults([] {
    faulty_add(
        softmax("uncapped", "strided takes=scale,bias,slope,mask,lengths,sink hidden=garbage"),
        {{MAXIMUM_BEFORE_SCALE, "30-maximum-before-scale"},
         {MAXIMUM_BEFORE_BIAS, "30-maximum-before-bias"},
         {SCALE_16, "31-16-bit-scale"},
         {LOGITS_16, "31-16-bit-logits"},
         {BIAS_SCALED, "32-bias-scaled"},
         {FILL_10000, "34-fill-of-minus-1e4"},
         {FILL_LOWEST, "34-lowest-fill"},
         {MASK_ADDED, "35-mask-added"},
         {MAXIMUM_OVER_HIDDEN, "35-maximum-over-hidden"},
         {LENGTH_SHORT, "36-length-short"},
         {LENGTH_LONG, "36-length-long"},
         {OTHER_SLOPE, "37-other-slope"},
         {OTHER_MASK, "37-other-mask"},
         {OTHER_SINK, "37-other-sink"},
         {SINK_SCALED, "38-sink-scaled"},
         {SINK_FOR_EACH_BLOCK, "38-sink-for-each-block"},
         {SINK_OUTSIDE_MAXIMUM, "38-sink-outside-maximum"},
         {SINK_IN_BASE_2, "07-sink-in-base-2"}});
    faulty_add(softmax("capped", "strided takes=scale,softcap,bias,mask"),
               {{CAP_AFTER_BIAS, "33-cap-after-bias"},
                {CAP_AFTER_MASK, "33-cap-after-mask"},
                {PADDING_CAPPED, "33-padding-capped"}});
    faulty_add({"logsumexp",
                "with-sink",
                "strided takes=scale,sink",
                {run<bf16, false>, run<f16, false>, run<float, false>}},
               {{SINK_OUTSIDE_MAXIMUM, "38-sink-outside-maximum"}});
    faulty_add(softmax("to-f32", "strided out-dtype=f32"),
               {{OUTPUT_16, "39-16-bit-output", IN_16_BITS}});
    faulty_add({"softmax", "wide", "strided", {nullptr, nullptr, nullptr, run<double>}},
               {{EXP_IN_F32, "40-exp-in-f32", IN_F64}, {SUM_IN_F32, "40-sum-in-f32", IN_F64}});
});

} // namespace fused
