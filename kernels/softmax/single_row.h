/* Softmax, `single_row`: the row held in registers, four elements a thread.
 *
 * The row is read once and each exponential is computed once. The maximum and the sum each take a
 * two-level wave reduction. The block has as many waves as the row needs, not a power of two.
 */
#pragma once

#include "kernels/softmax/softmax.h"

constexpr int64_t SINGLE_ROW_MAX_COLUMNS = int64_t{MAX_THREADS} * READS;

template <typename T, typename A>
__global__ void __launch_bounds__(MAX_THREADS)
    softmax_single_row_kernel(rowcert_call call, choices chosen) {
    const int first = int(threadIdx.x) * READS;
    for (int64_t row = blockIdx.x; row < call.rows; row += gridDim.x) {
        A values[READS], weights[READS];
        state<A> whole = state_empty<A>();
        for (int i = 0; i < READS; i++) {
            /* Padding with the lowest finite value would count as data in a masked row. */
            values[i] = first + i < call.columns ? A(x_row<T>(call, row)[first + i]) : A(-INFINITY);
            whole.max = larger(whole.max, values[i]);
        }
        whole.max = block_max(whole.max);
        for (int i = 0; i < READS; i++) {
            weights[i] = weight(values[i], whole.max);
            whole.sum = whole.sum + weights[i];
        }
        whole.sum = block_sum(whole.sum);

        const finisher<A> finish(whole, chosen);
        for (int i = 0; i < READS; i++) {
            if (first + i < call.columns) {
                const A result = chosen.logarithm ? finish(values[i]) : weights[i] / finish.scale;
                y_row<T>(call, row)[first + i] = T(result);
            }
        }
    }
}

template <typename T, typename A> struct softmax_single_row {
    static const char *run(const rowcert_call &call, choices chosen) {
        const int lanes = device_wave_size();
        const unsigned threads = unsigned(divide_up(divide_up(call.columns, READS), lanes)) * lanes;
        return launch(softmax_single_row_kernel<T, A>, grid_for(call.rows), threads, call, chosen);
    }
};
