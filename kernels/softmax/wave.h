/* Softmax, `wave`: one wave for each short row, and several rows to a block.
 *
 * Lanes exchange values by shuffles alone: there is no shared memory and no barrier. The row is
 * read three times, from the cache after the first.
 */
#pragma once

#include "kernels/softmax/softmax.h"

constexpr int64_t WAVE_MAX_COLUMNS = 1024;
constexpr int WAVE_ROWS = 4; /* a block */

template <typename T, typename A>
__global__ void softmax_wave_kernel(rowcert_call call, choices chosen) {
    const int columns = int(call.columns);
    const int64_t step = int64_t(gridDim.x) * wave_count();
    /* A wave leaves the loop as a whole, so no shuffle misses a lane. */
    for (int64_t row = int64_t(blockIdx.x) * wave_count() + wave_index(); row < call.rows;
         row += step) {
        const T *x = x_row<T>(call, row);
        state<A> whole = state_empty<A>();
        for (int at = lane_index(); at < columns; at += wave_size()) {
            whole.max = larger(whole.max, A(x[at]));
        }
        whole.max = wave_reduce(whole.max, by_maximum());
        for (int at = lane_index(); at < columns; at += wave_size()) {
            whole.sum = whole.sum + weight(A(x[at]), whole.max);
        }
        whole.sum = wave_reduce(whole.sum, by_sum());

        const finisher<A> finish(whole, chosen);
        for (int at = lane_index(); at < columns; at += wave_size()) {
            y_row<T>(call, row)[at] = T(finish(A(x[at])));
        }
    }
}

template <typename T, typename A> struct softmax_wave {
    static const char *run(const rowcert_call &call, choices chosen) {
        const unsigned threads = unsigned(smaller(call.rows, WAVE_ROWS)) * device_wave_size();
        return launch(softmax_wave_kernel<T, A>, grid_for(divide_up(call.rows, WAVE_ROWS)), threads,
                      call, chosen);
    }
};
