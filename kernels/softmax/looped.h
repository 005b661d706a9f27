/* Softmax, `looped`: the online normalizer, one block a row, for rows of any length.
 *
 * Each thread keeps a running maximum and sum over its share of the row. These are merged across
 * the wave and the block, and a second pass writes the results: two reads and one write.
 */
#pragma once

#include "kernels/softmax/softmax.h"

template <typename T, typename A>
__global__ void __launch_bounds__(MAX_THREADS)
    softmax_looped_kernel(rowcert_call call, choices chosen) {
    for (int64_t row = blockIdx.x; row < call.rows; row += gridDim.x) {
        const T *x = x_row<T>(call, row);
        const state<A> whole = block_scan<A>(x, call.columns);
        block_finish(y_row<T>(call, row), x, call.columns, finisher<A>(whole, chosen));
    }
}

template <typename T, typename A> struct softmax_looped {
    static const char *run(const rowcert_call &call, choices chosen) {
        return launch(softmax_looped_kernel<T, A>, grid_for(call.rows), block_for(call.columns),
                      call, chosen);
    }
};
