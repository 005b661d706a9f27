/* The first pass of the faulty looped kernels: a row's state (m, s), by one block. */
#pragma once

#include "kernels/faulty/fault.h"

namespace looped {

enum fault_id {
    SOUND,
    /* In reading. */
    LOWEST_PADDING,
    NAN_SKIPPED,
    NEGATIVE_NAN_SKIPPED,
    INFINITY_CLAMPED,
    TAIL_COUNTED_TWICE,
    VECTOR_LOADS,
    VECTOR_LOADS_BY_WIDTH,
    ADDRESS_ROUNDED_DOWN,
    READS_PAST_ROW,
    /* In a thread's loop. */
    MASKED_LANE,
    STARTS_AT_ZERO,
    STARTS_AT_MINUS_5E4,
    STARTS_AT_MINUS_1E30,
    NO_MAXIMUM,
    MAXIMUM_OF_4096,
    MAXIMUM_SKIPS_TAIL,
    THREAD_SUM_16,
    FUSED_SCALE,
    CRUDE_EXP,
    EXP_CUT_OFF,
    TAIL_DROPPED,
    COLUMN_4096_DROPPED,
    NOT_RESCALED,
    /* In the reduction. */
    MASKED_WAVE,
    WAVE_SUM_16,
    TOTAL_16,
    OTHER_WAVE_WIDTH,
    FOUR_PARTIALS,
    MISSING_BARRIER,
    /* In writing. */
    TRUNCATED,
    ROUNDED_TWICE,
    SUBNORMALS_FLUSHED,
    TAIL_UNWRITTEN,
    MASKED_UNWRITTEN,
    NAN_ROW_UNWRITTEN,
    OUTPUT_READ,
    WRITES_PAST_ROW,
    INPUT_MODIFIED,
    OUTPUT_CLEARED_FIRST,
    LOG_SUM_ADDED_FIRST,
    LOG_OF_SOFTMAX,
    INFINITE_ROW,
    MASKED_ROW,
    /* In finding a row. */
    ROWS_ON_GRID_Y,
    INT_OFFSETS,
    UNSIGNED_OFFSETS,
    UNSIGNED_BYTE_OFFSETS,
    ROW_LEAKS,
    STRIDE_IGNORED,
    OUTPUT_STRIDE_IGNORED
};

template <typename T>
__device__ inline float load(const T *x, int64_t column, int64_t columns, int fault) {
    constexpr int COUNT = packed<T>::COUNT;
    const bool by_vectors =
        fault == VECTOR_LOADS || (fault == VECTOR_LOADS_BY_WIDTH && columns % COUNT == 0);
    if (by_vectors && column < columns / COUNT * COUNT) {
        return float(load_packed(x + column / COUNT * COUNT).at[column % COUNT]);
    }
    if (fault == ADDRESS_ROUNDED_DOWN) { /* what some hardware makes of a misaligned vector load */
        x -= reinterpret_cast<uintptr_t>(x) % PACKED_BYTES / sizeof(T);
    }
    const float value = float(x[column]);
    if (is_nan(value) &&
        (fault == NAN_SKIPPED || (fault == NEGATIVE_NAN_SKIPPED && float_to_bits(value) >> 31))) {
        return -INFINITY;
    }
    return fault == INFINITY_CLAMPED && value == INFINITY ? -lowest_finite<T>() : value;
}

/* What stands in for the columns beyond the row's end in its last vector. */
template <typename T>
__device__ inline float padding(const T *x, int64_t column, int64_t columns, int fault) {
    if (fault == TAIL_COUNTED_TWICE || fault == READS_PAST_ROW) {
        return float(x[fault == READS_PAST_ROW ? column : columns - 1]);
    }
    return fault == LOWEST_PADDING ? lowest_finite<T>() : -INFINITY;
}

/* e^(value − max) */
__device__ inline float term(float value, float max, int fault) {
    constexpr float LOG2_E = 1.44269504F;
    const float shift = shift_for(max);
    if (fault == FUSED_SCALE) {
        return exp2f(fmaf(value, LOG2_E, -(shift * LOG2_E)));
    }
    const float gap = value - shift;
    if (fault == CRUDE_EXP && gap > -100) { /* a cubic, good to 10^-4 */
        const float whole = floorf(gap * LOG2_E), part = gap * LOG2_E - whole;
        return ldexpf(1 + part * (0.695976F + part * (0.224940F + part * 0.079084F)), int(whole));
    }
    return fault == EXP_CUT_OFF && gap < -20 ? 0 : expf(gap);
}

__device__ inline float starting_maximum(int fault) {
    if (fault == STARTS_AT_ZERO || fault == NO_MAXIMUM) {
        return 0;
    }
    return fault == STARTS_AT_MINUS_5E4    ? -5e4F
           : fault == STARTS_AT_MINUS_1E30 ? -1e30F
                                           : -INFINITY;
}

template <typename T>
__device__ inline state<float> scan_thread(const T *x, int64_t columns, float start, int fault) {
    state<float> mine = {start, 0};
    for (int64_t at = int64_t(threadIdx.x) * READS; at < columns;
         at += int64_t(blockDim.x) * READS) {
        const bool in_tail = at + READS > columns;
        float values[READS];
        float max = mine.max;
        for (int i = 0; i < READS; i++) {
            values[i] = at + i < columns ? load(x, at + i, columns, fault)
                                         : padding(x, at + i, columns, fault);
            max = larger(max, values[i]);
        }
        if (fault == NO_MAXIMUM || (fault == MAXIMUM_OF_4096 && at >= 4096) ||
            (fault == MAXIMUM_SKIPS_TAIL && in_tail && at > 0)) {
            max = mine.max;
        }
        float added = 0;
        for (int i = 0; i < READS; i++) {
            const bool dropped = (fault == TAIL_DROPPED && in_tail && at > 0) ||
                                 (fault == COLUMN_4096_DROPPED && at + i == 4096) ||
                                 (fault == READS_PAST_ROW && at + i >= columns);
            if (!dropped) {
                added += fault == MASKED_LANE ? expf(values[i] - max) : term(values[i], max, fault);
            }
        }
        const bool as_it_is = max == mine.max || fault == NOT_RESCALED;
        mine = {max, (as_it_is ? mine.sum : mine.sum * term(mine.max, max, fault)) + added};
        mine.sum = fault == THREAD_SUM_16 ? through_16_bits<T>(mine.sum) : mine.sum;
    }
    return mine;
}

__device__ inline state<float> merge_wave(state<float> mine, int lanes, bool guarded) {
    float max = mine.max;
    for (int mask = lanes / 2; mask > 0; mask /= 2) {
        max = larger(max, shuffle_xor(max, mask));
    }
    float sum = guarded ? state_sum_from(mine, max) : mine.sum * expf(mine.max - max);
    for (int mask = lanes / 2; mask > 0; mask /= 2) {
        sum += shuffle_xor(sum, mask);
    }
    return {max, sum};
}

/* OTHER_WAVE_WIDTH takes a wave of 64 for 32, and counts waves of 32 as if they had 64 lanes. */
template <typename T> __device__ inline state<float> merge_block(state<float> mine, int fault) {
    SHARED(state<float>, of_wave, MAX_WAVES);
    SHARED(state<float>, total, 1);
    mine = merge_wave(mine, fault == OTHER_WAVE_WIDTH ? 32 : wave_size(), fault != MASKED_WAVE);
    if (lane_index() == 0) {
        of_wave[wave_index()] = {mine.max,
                                 fault == WAVE_SUM_16 ? through_16_bits<T>(mine.sum) : mine.sum};
    }
    if (fault != MISSING_BARRIER) {
        __syncthreads();
    }
    if (wave_index() == 0) {
        int partials = fault == OTHER_WAVE_WIDTH ? int(blockDim.x + 63) / 64 : wave_count();
        partials = fault == FOUR_PARTIALS && partials > 4 ? 4 : partials;
        mine = lane_index() < partials ? of_wave[lane_index()] : state_empty<float>();
        mine = wave_count() > 1 ? merge_wave(mine, wave_size(), true) : mine;
        if (lane_index() == 0) {
            total[0] = {mine.max, fault == TOTAL_16 ? through_16_bits<T>(mine.sum) : mine.sum};
        }
    }
    __syncthreads();
    return total[0];
}

} // namespace looped
