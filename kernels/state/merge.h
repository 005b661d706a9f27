/* merge, `block`: one block for each row of states. The maximum first, then the rescaled sums. */
#pragma once

#include "kernels/parts/shape.h"
#include "kernels/state/stored.h"

template <typename A>
__global__ void __launch_bounds__(MAX_THREADS)
    merge_block_kernel(rowcert_call call, stored_states given) {
    const stored_states &states = in_memory(given);
    for (int64_t row = blockIdx.x; row < call.rows; row += gridDim.x) {
        const auto read = [&](int64_t i) { return states.load<A>(row, i); };
        states.store(row, block_merge_list<A>(call.columns, read));
    }
}

template <typename A> const char *merge_block(const rowcert_call &call, choices) {
    return launch(merge_block_kernel<A>, grid_for(call.rows), block_for(call.columns), call,
                  stored_states(call));
}
