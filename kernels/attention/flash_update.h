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

template <typename T>
__global__ void __launch_bounds__(MAX_THREADS)
    flash_update_kernel(rowcert_call call, choices chosen) {
    const stored_states<T> states(chosen);
    const T *x = static_cast<const T *>(call.x);
    T *y = static_cast<T *>(call.y);
    for (int64_t row = blockIdx.x; row < call.rows; row += gridDim.x) {
        const tile_row in(row, call.rows, call.stride, chosen.nz_layout);
        const tile_row out(row, call.rows, call.y_stride, chosen.nz_layout);
        const state<float> old =
            call.max_in != nullptr ? states.load(call, row) : state_empty<float>();

        float tile_max = -INFINITY;
        for (int64_t at = threadIdx.x; at < call.columns; at += blockDim.x) {
            tile_max = larger(tile_max, float(x[in[at]]));
        }
        tile_max = block_max(tile_max);
        const float max = larger(old.max, tile_max);

        float sum = 0;
        for (int64_t at = threadIdx.x; at < call.columns; at += blockDim.x) {
            const float p = weight(float(x[in[at]]), max);
            y[out[at]] = T(p);
            sum += p;
        }
        const float rescale = weight(old.max, max);
        sum = rescale * old.sum + block_sum(sum);

        /* In place, the new state goes over the old one, and a shuffle does not order memory. */
        __syncthreads();
        states.store(call, row, {max, sum});
        states.sum.store(call.rescale, row, rescale);
        if (chosen.tile_max) {
            states.max.store(call.tile_max, row, tile_max);
        }
    }
}

template <typename T> const char *flash_update_block(const rowcert_call &call, choices chosen) {
    return launch(flash_update_kernel<T>, grid_for(call.rows), block_for(call.columns), call,
                  chosen);
}
