/* flash_update, `block`: one block folds a row's tile into its earlier state.
 *
 * Two passes: the maximum, then p = e^(x−m), which is summed before it is rounded for storage.
 * Padding is neither read nor written.
 */
#pragma once

#include "kernels/parts/shape.h"
#include "kernels/state/stored.h"

/* Where the elements of one row are. NZ keeps strips of 16 columns, each with all the rows. */
struct tile_row {
    static constexpr int64_t STRIP = 16;
    int64_t start, strip_step;

    __device__ tile_row(int64_t row, int64_t rows, int64_t stride, bool nz_layout)
        : start(row * (nz_layout ? STRIP : stride)), strip_step(nz_layout ? rows * STRIP : STRIP) {}

    __device__ int64_t operator[](int64_t column) const {
        return start + column / STRIP * strip_step + column % STRIP;
    }
};

struct flash_states : stored_states {
    tensor rescale, tile_max;

    explicit flash_states(const rowcert_call &call)
        : stored_states(call), rescale(call, "rescale"), tile_max(call, "tile_max") {}
};

template <typename T, typename A = precise<T>>
__global__ void __launch_bounds__(MAX_THREADS)
    flash_update_kernel(rowcert_call call, flash_states given, choices chosen) {
    const flash_states &states = in_memory(given);
    const T *x = static_cast<const T *>(call.x);
    T *y = static_cast<T *>(call.y);
    for (int64_t row = blockIdx.x; row < call.rows; row += gridDim.x) {
        const tile_row in(row, call.rows, call.stride, chosen.nz_layout);
        const tile_row out(row, call.rows, call.y_stride, chosen.nz_layout);
        const state<A> old = call.max_in != nullptr ? states.load<A>(row) : state_empty<A>();

        A tile_max = -INFINITY;
        for (int64_t at = threadIdx.x; at < call.columns; at += blockDim.x) {
            tile_max = larger(tile_max, A(x[in[at]]));
        }
        tile_max = block_max(tile_max);
        /* A maximum that may lag spares the caller most rescalings. */
        const A max = tile_max - old.max < A(chosen.lag) ? old.max : larger(old.max, tile_max);

        A sum = 0;
        for (int64_t at = threadIdx.x; at < call.columns; at += blockDim.x) {
            const A p = weight(A(x[in[at]]), max);
            y[out[at]] = T(p);
            sum += p;
        }
        const A rescale = weight(old.max, max);
        sum = rescale * old.sum + block_sum(sum);

        /* In place, the new state goes over the old one, and a shuffle does not order memory. */
        __syncthreads();
        states.store<A>(row, {max, sum});
        state_store(states.rescale, row, rescale);
        state_store(states.tile_max, row, tile_max);
    }
}

template <typename T> const char *flash_update_block(const rowcert_call &call, choices chosen) {
    return launch(flash_update_kernel<T>, grid_for(call.rows), block_for(call.columns), call,
                  flash_states(call), chosen);
}
