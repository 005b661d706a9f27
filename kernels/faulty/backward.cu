/* Faulty backward passes. One block a row. */
#include "kernels/faulty/fault.h"
#include "kernels/training/backward.h"

namespace backward {

enum fault_id {
    SOUND,
    TAIL_DROPPED,
    RUN_DROPPED,
    SUM_16,
    TOTAL_16,
    SCALE_MISSING,
    SCALE_TWICE,
    DIVIDES_BY_Y,
    EARLY_WRITE
};

__device__ inline bool is_dropped(int64_t at, int64_t columns, int fault) {
    return (fault == TAIL_DROPPED && columns > 256 && at >= columns / 8 * 8) ||
           (fault == RUN_DROPPED && at / 32 == 1337);
}

template <typename T, bool logarithmic>
__global__ void __launch_bounds__(MAX_THREADS)
    kernel(rowcert_call call, backward_tensors all, int fault) {
    const T *y = &all.y.at<T>(blockIdx.x), *dy = &all.dy.at<T>(blockIdx.x);
    T *dx = &all.dx.at<T>(blockIdx.x);
    const float given = float(all.scale);
    const float scale = fault == SCALE_MISSING ? 1 : fault == SCALE_TWICE ? given * given : given;
    float sum = 0;
    for (int64_t i = threadIdx.x; i < call.columns; i += blockDim.x) {
        const float addend = logarithmic ? float(dy[i]) : float(y[i]) * float(dy[i]);
        sum += is_dropped(i, call.columns, fault) ? 0 : addend;
        sum = fault == SUM_16 ? through_16_bits<T>(sum) : sum;
        if (fault == EARLY_WRITE) { /* dx serves as scratch */
            dx[i] = T(addend / 2);
        }
    }
    sum = block_sum(sum);
    sum = fault == SUM_16 || fault == TOTAL_16 ? through_16_bits<T>(sum) : sum;
    for (int64_t i = threadIdx.x; i < call.columns; i += blockDim.x) {
        const float own = float(y[i]), p = logarithmic ? expf(own) : own;
        float result = logarithmic ? float(dy[i]) - p * sum : p * (float(dy[i]) - sum);
        if (fault == DIVIDES_BY_Y) {
            result += logarithmic ? 0 * own : 0 / own;
        }
        dx[i] = T(scale * result);
    }
}

template <typename T, bool logarithmic> const char *run(const rowcert_call &call, int fault) {
    return launch(kernel<T, logarithmic>, unsigned(call.rows), block_for(call.columns), call,
                  backward_tensors(call), fault);
}

const registration faults([] {
    faulty_add({"softmax_backward",
                "looped",
                "strided in-place takes=scale",
                {run<bf16, false>, run<f16, false>, run<float, false>}},
               {{TAIL_DROPPED, "51-tail-dropped"},
                {RUN_DROPPED, "51-run-dropped"},
                {SUM_16, "52-16-bit-sum"},
                {TOTAL_16, "52-16-bit-total"},
                {SCALE_MISSING, "53-scale-missing"},
                {SCALE_TWICE, "53-scale-twice"},
                {DIVIDES_BY_Y, "54-divides-by-y"},
                {EARLY_WRITE, "55-dy-overwritten"}});
    faulty_add({"log_softmax_backward",
                "looped",
                "strided in-place",
                {run<bf16, true>, run<f16, true>, run<float, true>}},
               {{RUN_DROPPED, "51-run-dropped"},
                {SUM_16, "52-16-bit-sum"},
                {DIVIDES_BY_Y, "54-zero-times-y"},
                {EARLY_WRITE, "55-dy-overwritten"}});
});

} // namespace backward
