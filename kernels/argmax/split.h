/* Argmax, `split`: many blocks a row leave their candidates in scratch, and one picks the best. */
#pragma once

#include "kernels/argmax/candidate.h"
#include "kernels/parts/split.h"

static_assert(sizeof(candidate) <= PIECE_SCRATCH_BYTES, "a piece's candidate must fit");

template <typename T>
__global__ void __launch_bounds__(MAX_THREADS)
    argmax_pieces_kernel(rowcert_call call, split cut, choices chosen) {
    for (int64_t index = blockIdx.x; index < cut.total; index += gridDim.x) {
        const piece mine = cut.at(index);
        const candidate best =
            block_search(x_row<T>(call, mine.row), mine.begin, mine.begin + mine.count, chosen);
        if (threadIdx.x == 0) {
            static_cast<candidate *>(call.scratch)[index] = best;
        }
    }
}

/* There may be more pieces than threads. */
static __global__ void argmax_finish_kernel(rowcert_call call, split cut, choices chosen) {
    const by_rank better = {chosen.last_tie};
    for (int64_t row = blockIdx.x; row < call.rows; row += gridDim.x) {
        const candidate *pieces = static_cast<const candidate *>(call.scratch) + row * cut.per_row;
        candidate best = no_candidate();
        for (int64_t i = threadIdx.x; i < cut.per_row; i += blockDim.x) {
            best = better(best, pieces[i]);
        }
        best = block_reduce(best, no_candidate(), better);
        if (threadIdx.x == 0) {
            *y_row<int64_t>(call, row) = best.index;
        }
    }
}

template <typename T> const char *argmax_split(const rowcert_call &call, choices chosen) {
    const split cut(call);
    if (const char *error =
            launch(argmax_pieces_kernel<T>, grid_for(cut.total), cut.block(), call, cut, chosen)) {
        return error;
    }
    return launch(argmax_finish_kernel, grid_for(call.rows), block_of(cut.per_row, 256), call, cut,
                  chosen);
}
