/* Cutting long rows into pieces, one for a block, whose results meet in scratch memory. */
#pragma once

#include "kernels/parts/online.h"
#include "kernels/parts/shape.h"

constexpr int64_t PIECE_COLUMNS = 4096;
/* Beyond this many a row, pieces grow instead, so that merging them stays cheap. */
constexpr int64_t MAX_PIECES = 1024;
constexpr size_t PIECE_SCRATCH_BYTES = 16;

#define SPLIT_EDGES "512,1024,2048,4096,1048576,4194304"

struct piece {
    int64_t row, begin, count;
};

struct split {
    int64_t columns, piece_columns, per_row, total;

    /* An empty row is one empty piece. */
    explicit split(const rowcert_call &call)
        : columns(call.columns),
          piece_columns(PIECE_COLUMNS *
                        (columns > 0 ? divide_up(columns, PIECE_COLUMNS * MAX_PIECES) : 1)),
          per_row(columns > 0 ? divide_up(columns, piece_columns) : 1), total(call.rows * per_row) {
    }

    __device__ piece at(int64_t index) const {
        const int64_t begin = index % per_row * piece_columns;
        return {index / per_row, begin, smaller(piece_columns, columns - begin)};
    }

    unsigned block() const {
        return block_for(smaller(piece_columns, columns));
    }
};

inline size_t split_scratch_bytes(const rowcert_call *call) {
    return size_t(split(*call).total) * PIECE_SCRATCH_BYTES;
}

/* Whether a block for each row would leave most of a GPU idle. */
inline bool split_pays(const rowcert_call &call) {
    return call.columns > 32768 && call.rows < 128;
}

#define SPLIT_PAYS_EDGES "32768,1048576,4194304"

inline size_t split_scratch_bytes_if_it_pays(const rowcert_call *call) {
    return split_pays(*call) ? split_scratch_bytes(call) : 0;
}

/* The first step of softmax, logsumexp and normalizer alike: each piece's state. */
template <typename T, typename A>
__global__ void __launch_bounds__(MAX_THREADS) split_scan_kernel(rowcert_call call, split cut) {
    static_assert(sizeof(state<A>) <= PIECE_SCRATCH_BYTES, "a piece's state must fit");
    for (int64_t index = blockIdx.x; index < cut.total; index += gridDim.x) {
        const piece mine = cut.at(index);
        const state<A> found = block_scan<A>(x_row<T>(call, mine.row) + mine.begin, mine.count);
        if (threadIdx.x == 0) {
            static_cast<state<A> *>(call.scratch)[index] = found;
        }
    }
}

template <typename T, typename A> const char *split_scan(const rowcert_call &call, split cut) {
    return launch(split_scan_kernel<T, A>, grid_for(cut.total), cut.block(), call, cut);
}

/* A row's state from those of its pieces, by the whole block. */
template <typename A>
__device__ inline state<A> split_merge(const rowcert_call &call, split cut, int64_t row) {
    const state<A> *pieces = static_cast<const state<A> *>(call.scratch) + row * cut.per_row;
    return block_merge_list<A>(cut.per_row, [&](int64_t i) { return pieces[i]; });
}
