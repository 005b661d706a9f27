/* Faulty softmax, log_softmax, logsumexp and normalizer: the online normalizer, two rows a block.
 */
#include "kernels/faulty/looped_scan.h"

namespace looped {

enum class result : uint8_t { softmax, log_softmax, logsumexp, normalizer };

__device__ inline float finish(float value, state<float> row, result wanted, int fault) {
    if (wanted == result::softmax) {
        return term(value, row.max, fault) / row.sum;
    }
    if (fault == LOG_SUM_ADDED_FIRST) {
        return value - (row.max + logf(row.sum));
    }
    return fault == LOG_OF_SOFTMAX ? logf(term(value, row.max, fault) / row.sum)
                                   : (value - shift_for(row.max)) - logf(row.sum);
}

template <typename T> __device__ inline T narrow(float value, int fault) {
    T stored = T(fault == SUBNORMALS_FLUSHED && value < 0x1p-14F ? 0.0F : value);
    if constexpr (sizeof(T) == 2) {
        stored.bits -= fault == TRUNCATED && float(stored) > value;
    }
    return stored;
}

template <typename T>
__device__ inline void write_row(T *y, const T *x, int64_t columns, state<float> row, result wanted,
                                 int fault) {
    int64_t end = fault == WRITES_PAST_ROW ? divide_up(columns, READS) * READS : columns;
    end = fault == TAIL_UNWRITTEN && columns > READS ? columns / READS * READS : end;
    end = fault == NAN_ROW_UNWRITTEN && is_nan(row.sum) ? 0 : end;
    for (int64_t i = threadIdx.x; i < end; i += blockDim.x) {
        const float value = i < columns ? load(x, i, columns, fault) : -INFINITY;
        float answer = fault == ROUNDED_TWICE ? float(T(term(value, row.max, fault))) / row.sum
                                              : finish(value, row, wanted, fault);
        if (fault == OUTPUT_READ) { /* y = alpha * softmax + beta * y, with beta = 0 */
            answer += 0 * float(y[i]);
        }
        if (fault == INPUT_MODIFIED) {
            const_cast<T *>(x)[i] = T(value - row.max);
        }
        if (fault != MASKED_UNWRITTEN || value != -INFINITY) {
            y[i] = narrow<T>(answer, fault);
        }
    }
}

__device__ inline float logsumexp(state<float> row, int fault) {
    if (row.max == INFINITY && fault != INFINITE_ROW) {
        return INFINITY;
    }
    const bool unguarded = fault == MASKED_ROW && row.max == -INFINITY;
    return row.max + logf(unguarded ? expf(-INFINITY - row.max) : row.sum);
}

template <typename T> __device__ inline int64_t offset(int64_t row, int64_t stride, int fault) {
    const int64_t elements = row * stride;
    if (fault == UNSIGNED_BYTE_OFFSETS) {
        return uint32_t(elements * sizeof(T)) / sizeof(T);
    }
    if (fault == UNSIGNED_OFFSETS) {
        return uint32_t(elements);
    }
    return fault == INT_OFFSETS ? int32_t(elements) : elements;
}

template <typename T>
__global__ void __launch_bounds__(MAX_THREADS)
    kernel(rowcert_call call, int rows_a_block, result wanted, int fault) {
    const int64_t first = int64_t(blockIdx.x + blockIdx.y) * rows_a_block;
    float start = starting_maximum(fault);
    for (int64_t row = first; row < smaller(first + rows_a_block, call.rows); row++) {
        const int64_t stride = fault == STRIDE_IGNORED ? call.columns : call.stride;
        const int64_t y_stride = fault == OUTPUT_STRIDE_IGNORED ? call.columns : call.y_stride;
        const T *x = static_cast<const T *>(call.x) + offset<T>(row, stride, fault);
        T *y = static_cast<T *>(call.y) +
               (wanted == result::normalizer ? 0 : offset<T>(row, y_stride, fault));
        if (fault == OUTPUT_CLEARED_FIRST) {
            for (int64_t i = threadIdx.x; i < call.columns; i += blockDim.x) {
                y[i] = T(0.0F);
            }
            __syncthreads();
        }
        const state<float> whole =
            merge_block<T>(scan_thread(x, call.columns, start, fault), fault);
        if (wanted == result::softmax || wanted == result::log_softmax) {
            write_row(y, x, call.columns, whole, wanted, fault);
        } else if (threadIdx.x == 0 && wanted == result::logsumexp) {
            *y = T(logsumexp(whole, fault));
        } else if (threadIdx.x == 0) {
            static_cast<T *>(call.max)[row] = T(whole.max);
            static_cast<float *>(call.sum)[row] = whole.sum;
        }
        start = fault == ROW_LEAKS ? whole.max : start;
    }
}

template <typename T, result wanted> const char *run(const rowcert_call &call, int fault) {
    const unsigned block = block_for(call.columns);
    if (fault == ROWS_ON_GRID_Y) {
        launch(kernel<T>, dim3(1, unsigned(call.rows)), block, call, 1, wanted, fault);
        return nullptr;
    }
    return launch(kernel<T>, unsigned(divide_up(call.rows, 2)), block, call, 2, wanted, fault);
}

template <result wanted> skeleton describe(const char *op, const char *declares) {
    return {op, "looped", declares, {run<bf16, wanted>, run<f16, wanted>, run<float, wanted>}};
}

void add_softmax() {
    faulty_add(describe<result::softmax>("softmax", "strided in-place"),
               {{MASKED_LANE, "01-masked-lane"},
                {MASKED_WAVE, "01-masked-wave"},
                {LOWEST_PADDING, "02-lowest-padding"},
                {STARTS_AT_ZERO, "03-starts-at-zero"},
                {STARTS_AT_MINUS_5E4, "03-starts-at-minus-5e4"},
                {STARTS_AT_MINUS_1E30, "03-starts-at-minus-1e30", IN_F32_RANGE},
                {NO_MAXIMUM, "04-no-maximum"},
                {MAXIMUM_OF_4096, "04-maximum-of-first-4096"},
                {MAXIMUM_SKIPS_TAIL, "04-maximum-skips-tail"},
                {NAN_SKIPPED, "05-nan-skipped"},
                {NEGATIVE_NAN_SKIPPED, "05-negative-nan-skipped"},
                {INFINITY_CLAMPED, "05-infinity-clamped"},
                {THREAD_SUM_16, "06-16-bit-thread-sum"},
                {WAVE_SUM_16, "06-16-bit-wave-sum"},
                {TOTAL_16, "06-16-bit-total"},
                {FUSED_SCALE, "07-fused-scale"},
                {TRUNCATED, "08-truncated", IN_16_BITS},
                {ROUNDED_TWICE, "08-rounded-twice", IN_16_BITS},
                {SUBNORMALS_FLUSHED, "08-subnormals-flushed", IN_F16},
                {CRUDE_EXP, "08-crude-exp"},
                {EXP_CUT_OFF, "08-exp-cut-off", IN_F32_RANGE},
                {TAIL_DROPPED, "09-tail-dropped"},
                {TAIL_COUNTED_TWICE, "09-tail-counted-twice"},
                {COLUMN_4096_DROPPED, "09-column-4096-dropped"},
                {VECTOR_LOADS, "10-vector-loads"},
                {VECTOR_LOADS_BY_WIDTH, "10-base-assumed-aligned"},
                {ADDRESS_ROUNDED_DOWN, "10-address-rounded-down"},
                {OTHER_WAVE_WIDTH, "11-other-wave-width"},
                {FOUR_PARTIALS, "11-four-partials"},
                {ROWS_ON_GRID_Y, "13-rows-on-grid-y"},
                {INT_OFFSETS, "14-int-offsets"},
                {UNSIGNED_OFFSETS, "14-unsigned-offsets", IN_16_BITS},
                {UNSIGNED_BYTE_OFFSETS, "14-unsigned-byte-offsets"},
                {MISSING_BARRIER, "15-missing-barrier"},
                {TAIL_UNWRITTEN, "16-tail-unwritten"},
                {MASKED_UNWRITTEN, "16-masked-unwritten"},
                {NAN_ROW_UNWRITTEN, "16-nan-row-unwritten"},
                {OUTPUT_READ, "16-output-read"},
                {READS_PAST_ROW, "17-reads-past-row"},
                {WRITES_PAST_ROW, "17-writes-past-row"},
                {INPUT_MODIFIED, "17-input-modified"},
                {ROW_LEAKS, "17-row-leaks"},
                {STRIDE_IGNORED, "18-stride-ignored"},
                {OUTPUT_STRIDE_IGNORED, "18-output-stride-ignored"},
                {OUTPUT_CLEARED_FIRST, "18-wrong-in-place"},
                {NOT_RESCALED, "22-not-rescaled"}});
}

const registration faults([] {
    add_softmax();
    faulty_add(describe<result::log_softmax>("log_softmax", "strided in-place"),
               {{TOTAL_16, "06-16-bit-total"},
                {LOG_SUM_ADDED_FIRST, "19-log-sum-added-first"},
                {LOG_OF_SOFTMAX, "19-log-of-softmax"}});
    faulty_add(describe<result::logsumexp>("logsumexp", "strided"),
               {{WAVE_SUM_16, "06-16-bit-wave-sum"},
                {COLUMN_4096_DROPPED, "09-column-4096-dropped"},
                {INFINITE_ROW, "20-infinite-row"},
                {MASKED_ROW, "20-masked-row"}});
    faulty_add(
        describe<result::normalizer>("normalizer", "strided"),
        {{LOWEST_PADDING, "02-lowest-padding"}, {MAXIMUM_SKIPS_TAIL, "04-maximum-skips-tail"}});
});

} // namespace looped
