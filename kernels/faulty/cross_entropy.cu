/* Faulty losses, with their gradients. One block a row, which works from the log-sum-exp. */
#include "kernels/faulty/fault.h"
#include "kernels/training/cross_entropy.h"

namespace loss {

enum fault_id {
    SOUND,
    RUN_DROPPED,
    LOG_OF_16_BITS,
    LOG_OF_F32,
    TARGET_16,
    TARGET_IN_WHOLE_BLOCKS,
    IGNORED_GRADIENT,
    PADDED_WIDTH,
    WIDTH_LESS_ONE,
    NO_CAP_DERIVATIVE,
    NO_Z_LOSS_GRADIENT,
    TARGET_READ_LATE,
    SUBTRACTS_LATE
};

constexpr int64_t TILE = 256;

/* -1 if the search for it finds none. */
__device__ inline int64_t found_target(int64_t target, int64_t columns, int fault) {
    if (fault == TARGET_IN_WHOLE_BLOCKS && columns > TILE && target >= columns / TILE * TILE) {
        return -1;
    }
    return fault == TARGET_16 && target > 0 ? target % 65536 : target;
}

template <typename T> __device__ inline float target_loss(float lse, float logit, int fault) {
    if (fault == LOG_OF_16_BITS || fault == LOG_OF_F32) {
        const float p = expf(logit - lse);
        return -logf(fault == LOG_OF_F32 ? p : through_16_bits<T>(p));
    }
    return lse - logit;
}

template <typename T>
__global__ void __launch_bounds__(MAX_THREADS)
    kernel(rowcert_call call, loss_terms terms, int fault) {
    const int64_t row = blockIdx.x, columns = call.columns, given = terms.target.at<int64_t>(row);
    const int64_t target = found_target(given, columns, fault);
    const logits<T, float> z(call, terms.stage, row);
    float of_target = target < 0 ? 0 : z[target], max = -INFINITY, sum = 0, total = 0;
    for (int64_t i = threadIdx.x; i < columns; i += blockDim.x) {
        max = larger(max, z[i]);
        total += z[i];
    }
    max = block_max(max);
    total = block_sum(total);
    for (int64_t i = threadIdx.x; i < columns; i += blockDim.x) {
        sum += fault == RUN_DROPPED && i / 32 == 1337 ? 0 : weight(z[i], max);
    }
    const float lse = max + logf(block_sum(sum));
    const float smoothing = float(terms.smoothing), z_loss = float(terms.z_loss);
    const int64_t width = fault == PADDED_WIDTH
                              ? divide_up(columns, TILE) * TILE
                              : columns - (fault == WIDTH_LESS_ONE && columns > 1);
    const float spread = smoothing / float(width);
    const float gain = fault == NO_Z_LOSS_GRADIENT ? 1 : 1 + 2 * z_loss * lse;
    for (int64_t i = threadIdx.x; i < columns; i += blockDim.x) {
        float dx = gain * expf(z[i] - lse) - spread;
        if (i == target) {
            dx = (fault == SUBTRACTS_LATE ? through_16_bits<T>(dx) : dx) - (1 - smoothing);
        }
        dx *= fault == NO_CAP_DERIVATIVE ? float(terms.stage.scale) : z.derivative(i);
        terms.dx.at<T>(row, i) = T(given < 0 && fault != IGNORED_GRADIENT ? 0 : dx);
    }
    __syncthreads();
    if (threadIdx.x == 0) {
        of_target = fault == TARGET_READ_LATE && target >= 0 ? z[target] : of_target;
        const float smooth = smoothing > 0 ? smoothing * lse - spread * total : 0;
        const float value =
            (1 - smoothing) * target_loss<T>(lse, of_target, fault) + smooth + z_loss * lse * lse;
        terms.loss.at<float>(row) = given < 0 ? 0 : value;
    }
}

template <typename T> const char *run(const rowcert_call &call, int fault) {
    return launch(kernel<T>, unsigned(call.rows), block_for(call.columns), call, loss_terms(call),
                  fault);
}

skeleton with(const char *name, const char *declares) {
    return {"cross_entropy", name, declares, {run<bf16>, run<f16>, run<float>}};
}

const registration faults([] {
    faulty_add(with("plain", "strided in-place gradient ignore-index=-100"),
               {{RUN_DROPPED, "51-run-dropped"},
                {LOG_OF_16_BITS, "56-log-of-16-bits"},
                {LOG_OF_F32, "56-log-of-f32"},
                {TARGET_16, "57-16-bit-target"},
                {TARGET_IN_WHOLE_BLOCKS, "57-last-block-unsearched"},
                {IGNORED_GRADIENT, "58-ignored-gradient"},
                {TARGET_READ_LATE, "61-target-read-late"},
                {SUBTRACTS_LATE, "62-subtracts-late"}});
    faulty_add(with("with-terms", "strided gradient takes=scale,softcap,smoothing,z_loss"),
               {{PADDED_WIDTH, "59-padded-width"},
                {WIDTH_LESS_ONE, "59-width-less-one"},
                {NO_CAP_DERIVATIVE, "60-no-cap-derivative"},
                {NO_Z_LOSS_GRADIENT, "60-no-z-loss-gradient"}});
});

} // namespace loss
