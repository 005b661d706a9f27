/* Faulty argmax, one block a row. The sound rules are: the first of equal maxima, and NaN wins. */
#include "kernels/faulty/fault.h"

#include <type_traits>

namespace argmax {

enum fault_id {
    SOUND,
    TAIL_DROPPED,
    FOUR_PARTIALS,
    LAST_PARTIAL_MISSED,
    TIES_IN_VECTOR,
    TIES_IN_WAVE,
    TIES_IN_BLOCK,
    TIES_TO_LAST,
    STARTS_AT_ZERO,
    STARTS_AT_LOWEST,
    SENTINEL_INDEX,
    NAN_STEPPED_OVER,
    NAN_GIVES_SENTINEL,
    NEGATIVE_NAN_LOSES,
    SIGNED_BITS,
    ZEROS_DIFFER,
    BITS_THROUGH_FLOAT,
    COMPARED_IN_BF16,
    INDEX_IN_DTYPE,
    INDEX_IN_FLOAT,
    SUBNORMALS_FLUSHED
};

/* A key orders values as integers do: both zeros are 0, and every NaN is above +inf. */
constexpr int32_t NO_KEY = INT32_MIN, NAN_KEY = INT32_MAX, INFINITE_KEY = 0x7f800000;

struct contender {
    int32_t key, index;
};

template <typename T> __device__ inline int32_t key_of(float value, int fault) {
    const auto bits =
        int32_t(float_to_bits(fault == COMPARED_IN_BF16 ? float(bf16(value)) : value));
    int32_t magnitude = bits & INT32_MAX;
    if (magnitude > INFINITE_KEY) {
        const bool loses = fault == NAN_STEPPED_OVER || (fault == NEGATIVE_NAN_LOSES && bits < 0);
        return loses ? -INFINITE_KEY - 1 : NAN_KEY;
    }
    if (fault == SIGNED_BITS) {
        return bits;
    }
    const float least_normal = std::is_same_v<T, f16> ? 0x1p-14F : 0x1p-126F;
    if (fault == SUBNORMALS_FLUSHED && fabsf(value) < least_normal) {
        magnitude = 0;
    }
    const int32_t key = bits >= 0 ? magnitude : -magnitude - (fault == ZEROS_DIFFER);
    return fault == BITS_THROUGH_FLOAT ? int32_t(float(key)) : key;
}

/* With `by_index` false, the holder keeps a tie, whichever index it has. */
__device__ inline contender reduce_wave(contender mine, bool by_index, int fault) {
    for (int distance = wave_size() / 2; distance > 0; distance /= 2) {
        const contender other = shuffle_down(mine, distance);
        const bool wins_tie = by_index && (other.index < mine.index) != (fault == TIES_TO_LAST);
        mine = other.key > mine.key || (other.key == mine.key && wins_tie) ? other : mine;
    }
    return mine;
}

template <typename T> __device__ inline contender search(const T *x, int64_t columns, int fault) {
    contender best = {NO_KEY, 0};
    if (fault == STARTS_AT_ZERO || fault == STARTS_AT_LOWEST) {
        best.key = fault == STARTS_AT_ZERO ? 0 : key_of<T>(lowest_finite<T>(), fault);
    } else if (fault == SENTINEL_INDEX) {
        best = {-INFINITE_KEY, INT32_MAX};
    }
    const int64_t end =
        fault == TAIL_DROPPED && columns > READS ? columns / READS * READS : columns;
    for (int64_t at = int64_t(threadIdx.x) * READS; at < end; at += int64_t(blockDim.x) * READS) {
        for (int64_t i = at; i < smaller(at + READS, end); i++) {
            const int32_t key = key_of<T>(float(x[i]), fault);
            const bool wins_tie =
                fault == TIES_TO_LAST || (fault == TIES_IN_VECTOR && best.index >= at);
            if (key > best.key || (key == best.key && wins_tie)) {
                best = {key, int32_t(i)};
            }
        }
    }
    return best;
}

template <typename T>
__global__ void __launch_bounds__(MAX_THREADS) kernel(rowcert_call call, int fault) {
    SHARED(contender, of_wave, MAX_WAVES);
    contender best = search(x_row<T>(call, blockIdx.x), call.columns, fault);
    best = reduce_wave(best, fault != TIES_IN_WAVE, fault);
    if (lane_index() == 0) {
        of_wave[wave_index()] = best;
    }
    __syncthreads();
    if (wave_index() == 0 && wave_count() > 1) {
        int partials = fault == FOUR_PARTIALS && wave_count() > 4 ? 4 : wave_count();
        partials -= fault == LAST_PARTIAL_MISSED && blockDim.x == MAX_THREADS;
        const bool read = lane_index() < partials;
        best = reduce_wave(read ? of_wave[lane_index()] : contender{NO_KEY, 0},
                           fault != TIES_IN_BLOCK, fault);
    }
    if (threadIdx.x == 0) {
        int64_t index = fault == NAN_GIVES_SENTINEL && best.key == NAN_KEY ? -1 : best.index;
        if (fault == INDEX_IN_DTYPE || fault == INDEX_IN_FLOAT) {
            const float carried = fault == INDEX_IN_DTYPE ? float(T(float(index))) : float(index);
            index = int64_t(fminf(carried, 0x1p31F));
        }
        *y_row<int64_t>(call, blockIdx.x) = index;
    }
}

template <typename T> const char *run(const rowcert_call &call, int fault) {
    return launch(kernel<T>, unsigned(call.rows), block_for(call.columns), call, fault);
}

const registration faults([] {
    faulty_add({"argmax", "block", "strided", {run<bf16>, run<f16>, run<float>}},
               {{TAIL_DROPPED, "09-tail-dropped"},
                {FOUR_PARTIALS, "11-four-partials"},
                {LAST_PARTIAL_MISSED, "11-last-wave-of-1024-missed"},
                {TIES_IN_VECTOR, "24-ties-in-vector"},
                {TIES_IN_WAVE, "24-ties-between-lanes"},
                {TIES_IN_BLOCK, "24-ties-between-waves"},
                {TIES_TO_LAST, "24-ties-to-last"},
                {STARTS_AT_ZERO, "25-starts-at-zero"},
                {STARTS_AT_LOWEST, "25-starts-at-lowest"},
                {SENTINEL_INDEX, "25-sentinel-index"},
                {NAN_STEPPED_OVER, "26-nan-stepped-over"},
                {NAN_GIVES_SENTINEL, "26-nan-gives-sentinel"},
                {NEGATIVE_NAN_LOSES, "26-negative-nan-loses"},
                {SIGNED_BITS, "27-signed-bits"},
                {ZEROS_DIFFER, "27-zeros-differ"},
                {BITS_THROUGH_FLOAT, "27-bits-through-float", IN_F32},
                {COMPARED_IN_BF16, "27-compared-in-bf16", IN_F16 | IN_F32},
                {INDEX_IN_DTYPE, "28-index-in-16-bits", IN_16_BITS},
                {INDEX_IN_FLOAT, "28-index-in-f32"},
                {SUBNORMALS_FLUSHED, "29-subnormals-flushed"}});
});

} // namespace argmax
