/* merge, `block`: one block for each row of states. The maximum first, then the rescaled sums. */
#pragma once

#include "kernels/parts/shape.h"
#include "kernels/state/stored.h"

template <typename T>
__global__ void __launch_bounds__(MAX_THREADS)
    merge_block_kernel(rowcert_call call, choices chosen) {
    const stored_states<T> states(chosen);
    for (int64_t row = blockIdx.x; row < call.rows; row += gridDim.x) {
        const auto read = [&](int64_t i) { return states.load(call, row * call.stride + i); };
        states.store(call, row, block_merge_list<float>(call.columns, read));
    }
}

template <typename T> const char *merge_block(const rowcert_call &call, choices chosen) {
    return launch(merge_block_kernel<T>, grid_for(call.rows), block_for(call.columns), call,
                  chosen);
}
