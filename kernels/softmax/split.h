/* Softmax, `split`: many blocks a row, for a few long rows.
 *
 * A first kernel writes each piece's (max, sum) to scratch. In a second, every block merges its
 * row's pairs, all in the same order, and normalises its own piece.
 */
#pragma once

#include "kernels/parts/split.h"
#include "kernels/softmax/softmax.h"

template <typename T, typename A>
__global__ void __launch_bounds__(MAX_THREADS)
    softmax_split_kernel(rowcert_call call, split cut, choices chosen) {
    for (int64_t index = blockIdx.x; index < cut.total; index += gridDim.x) {
        const piece mine = cut.at(index);
        const finisher<A> finish(split_merge<A>(call, cut, mine.row), chosen);
        block_finish(y_row<T>(call, mine.row) + mine.begin, x_row<T>(call, mine.row) + mine.begin,
                     mine.count, finish);
    }
}

template <typename T, typename A> struct softmax_split {
    static const char *run(const rowcert_call &call, choices chosen) {
        const split cut(call);
        if (const char *error = split_scan<T, A>(call, cut)) {
            return error;
        }
        return launch(softmax_split_kernel<T, A>, grid_for(cut.total), cut.block(), call, cut,
                      chosen);
    }
};
