/* Argmax, `block`: one block a row, with packed loads. */
#pragma once

#include "kernels/argmax/candidate.h"

template <typename T>
__global__ void __launch_bounds__(MAX_THREADS)
    argmax_block_kernel(rowcert_call call, choices chosen) {
    for (int64_t row = blockIdx.x; row < call.rows; row += gridDim.x) {
        const candidate best = block_search(x_row<T>(call, row), 0, call.columns, chosen);
        if (threadIdx.x == 0) {
            *y_row<int64_t>(call, row) = best.index;
        }
    }
}

template <typename T> const char *argmax_block(const rowcert_call &call, choices chosen) {
    return launch(argmax_block_kernel<T>, grid_for(call.rows), block_for(call.columns), call,
                  chosen);
}
