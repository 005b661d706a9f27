/* Faulty merge, flash_update and merge_attention, one block a row. */
#include "kernels/faulty/fault.h"

namespace states {

enum fault_id {
    SOUND,
    MASKED_TILE,
    NAN_SUM_SKIPPED,
    SUM_16,
    LAST_PART_DROPPED,
    PADDING_READ,
    STATE_OVERWRITTEN,
    BOTH_EMPTY,
    EMPTY_TIMES_ZERO,
    NOT_RESCALED,
    WEIGHTS_IN_OTHER_BASE,
    RESULT_IN_OTHER_BASE
};

template <typename T>
__device__ inline state<float> read_state(const rowcert_call &call, int64_t at, int fault) {
    const float sum = static_cast<const float *>(call.sum_in)[at];
    if (fault == NAN_SUM_SKIPPED ? !(sum > 0) : sum == 0) {
        return state_empty<float>();
    }
    return {float(static_cast<const T *>(call.max_in)[at]), sum};
}

template <typename T>
__device__ inline void write_state(const rowcert_call &call, state<float> row) {
    if (threadIdx.x == 0) {
        static_cast<T *>(call.max)[blockIdx.x] = T(row.max);
        static_cast<float *>(call.sum)[blockIdx.x] = row.sum;
    }
}

template <typename T>
__global__ void __launch_bounds__(MAX_THREADS) merge_kernel(rowcert_call call, int fault) {
    state<float> mine = state_empty<float>();
    for (int64_t i = threadIdx.x; i < call.columns; i += blockDim.x) {
        const state<float> next = read_state<T>(call, blockIdx.x * call.stride + i, fault);
        const float max = larger(mine.max, next.max);
        const float earlier = fault == NOT_RESCALED ? mine.sum : state_sum_from(mine, max);
        mine = {max, earlier + (fault == BOTH_EMPTY ? next.sum * expf(next.max - max)
                                                    : state_sum_from(next, max))};
    }
    write_state<T>(call, block_merge(mine));
}

template <typename T>
__global__ void __launch_bounds__(MAX_THREADS) flash_kernel(rowcert_call call, int fault) {
    const T *x = x_row<T>(call, blockIdx.x);
    T *y = y_row<T>(call, blockIdx.x);
    state<float> earlier =
        call.sum_in == nullptr ? state_empty<float>() : read_state<T>(call, blockIdx.x, fault);
    const int64_t scanned = fault == PADDING_READ ? call.padded_columns : call.columns;
    float max = earlier.max;
    for (int64_t i = threadIdx.x; i < scanned; i += blockDim.x) {
        max = larger(max, float(x[i]));
    }
    max = block_max(max);
    float sum = 0;
    for (int64_t i = threadIdx.x; i < call.columns; i += blockDim.x) {
        const float term =
            fault == MASKED_TILE ? expf(float(x[i]) - max) : weight(float(x[i]), max);
        y[i] = T(term);
        sum += fault == SUM_16 ? through_16_bits<T>(term) : term;
    }
    sum = block_sum(sum);
    if (threadIdx.x == 0 && fault == STATE_OVERWRITTEN && call.sum_in != nullptr) {
        static_cast<T *>(call.max)[blockIdx.x] = T(max);
        earlier = read_state<T>(call, blockIdx.x, fault);
    }
    const float rescale = weight(earlier.max, max);
    if (threadIdx.x == 0) {
        static_cast<float *>(call.rescale)[blockIdx.x] = rescale;
    }
    write_state<T>(call, {max, (fault == NOT_RESCALED ? 1 : rescale) * earlier.sum + sum});
}

template <typename T> __global__ void attention_kernel(rowcert_call call, int fault) {
    const float *lse = static_cast<const float *>(call.lse_in) + blockIdx.x * call.parts;
    const int64_t parts = call.parts - (fault == LAST_PART_DROPPED && call.parts > 32);
    float max = -INFINITY;
    for (int64_t part = 0; part < parts; part++) {
        max = larger(max, lse[part]);
    }
    const float shift = fault == BOTH_EMPTY ? max : shift_for(max);
    for (int64_t i = threadIdx.x; i < call.columns; i += blockDim.x) {
        float sum = 0, output = 0;
        for (int64_t part = 0; part < parts; part++) {
            const float gap = lse[part] - shift;
            const float share = fault == WEIGHTS_IN_OTHER_BASE ? exp2f(gap) : expf(gap);
            sum += share;
            if (lse[part] != -INFINITY || fault == EMPTY_TIMES_ZERO) {
                output += share * float(x_row<T>(call, blockIdx.x)[part * call.columns + i]);
            }
        }
        y_row<T>(call, blockIdx.x)[i] = T(sum == 0 ? 0.0F : output / sum);
        if (i == 0) {
            const bool binary = fault == WEIGHTS_IN_OTHER_BASE || fault == RESULT_IN_OTHER_BASE;
            static_cast<float *>(call.lse)[blockIdx.x] = max + (binary ? log2f(sum) : logf(sum));
        }
    }
}

template <void (*kernel)(rowcert_call, int)> const char *run(const rowcert_call &call, int fault) {
    return launch(kernel, unsigned(call.rows), block_for(call.columns), call, fault);
}

const registration faults([] {
    faulty_add({"merge",
                "looped",
                "strided",
                {run<merge_kernel<bf16>>, run<merge_kernel<f16>>, run<merge_kernel<float>>}},
               {{NAN_SUM_SKIPPED, "05-nan-state-skipped"},
                {BOTH_EMPTY, "21-both-empty"},
                {NOT_RESCALED, "22-not-rescaled"}});
    faulty_add({"flash_update",
                "looped",
                "strided in-place padded",
                {run<flash_kernel<bf16>>, run<flash_kernel<f16>>, run<flash_kernel<float>>}},
               {{MASKED_TILE, "01-masked-tile"},
                {NAN_SUM_SKIPPED, "05-nan-state-skipped"},
                {SUM_16, "06-16-bit-terms"},
                {PADDING_READ, "17-padding-read"},
                {STATE_OVERWRITTEN, "18-wrong-in-place"},
                {NOT_RESCALED, "22-not-rescaled"}});
    faulty_add(
        {"merge_attention",
         "serial",
         "strided columns=1-512 parts=1-256",
         {run<attention_kernel<bf16>>, run<attention_kernel<f16>>, run<attention_kernel<float>>}},
        {{LAST_PART_DROPPED, "09-last-part-dropped"},
         {BOTH_EMPTY, "21-all-empty"},
         {EMPTY_TIMES_ZERO, "21-empty-times-zero"},
         {WEIGHTS_IN_OTHER_BASE, "23-base-2-for-e"},
         {RESULT_IN_OTHER_BASE, "23-result-in-base-2"}});
});

} // namespace states
