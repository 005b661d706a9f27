/* Narrow rows with no gaps between them: a block moves many as one run of vectors, through shared
 * memory. So no row has a head or a tail, and each lane takes a run of its row. */
#pragma once

#include "kernels/tuned/launch.cuh"

namespace tuned {

constexpr int TILE_THREADS = 128, TILE_VECTORS = 4; /* for each thread */
/* The head and the tail have a vector each. */
constexpr int TILE_ROOM = TILE_THREADS * TILE_VECTORS + 2;

struct tile_plan {
    int rows, lane_bits;

    /* A run for each thread fits in a tile. Its rows keep `threads` busy at a time. */
    template <typename T> static tile_plan of(int64_t columns, int longest_run, int threads) {
        const int lane_bits = lane_bits_for(divide_up(columns, longest_run));
        const int groups = threads >> lane_bits;
        const int64_t fit = int64_t(TILE_THREADS) * TILE_VECTORS * vector<T>::size / columns;
        return {int(fit / groups) * groups, lane_bits};
    }

    grid_shape shape(const rowcert_work &work) const {
        return {divide_up(work.rows, rows), TILE_THREADS};
    }
};

/* The block's rows. All tensors lie alike against the vector boundaries. */
template <typename T> struct tile {
    int first_row, rows;
    row_split<T> split;

    __device__ tile(tile_plan plan, rowcert_input x, int all_rows, int columns)
        : first_row(int(blockIdx.x) * plan.rows), rows(least(plan.rows, all_rows - first_row)),
          split(row_split<T>::of(row_of<T>(x, first_row), rows * columns, VECTOR_BYTES)) {}

    /* Where the first row starts in `room`, so that the vectors are aligned there too. */
    __device__ T *elements(vector<T> *room) const {
        return reinterpret_cast<T *>(room + 1) - split.head;
    }

    __device__ void fill(vector<T> *room, rowcert_input x) const {
        const T *from = row_of<T>(x, first_row);
        const int own = int(threadIdx.x), column = split.loose_column(own);
        const T loose = column < split.columns ? from[column] : T();
        vector<T> held[TILE_VECTORS] = {};
        UNROLLED
        for (int i = 0; i < TILE_VECTORS; i++) {
            if (own + i * TILE_THREADS < split.vectors) {
                held[i] = load(split.body(from) + own + i * TILE_THREADS);
            }
        }
        UNROLLED
        for (int i = 0; i < TILE_VECTORS; i++) {
            if (own + i * TILE_THREADS < split.vectors) {
                store_aligned(room + 1 + own + i * TILE_THREADS, held[i]);
            }
        }
        if (column < split.columns) {
            elements(room)[column] = loose;
        }
    }

    __device__ void drain(rowcert_output y, vector<T> *room) const {
        T *to = row_of<T>(y, first_row);
        const int own = int(threadIdx.x), column = split.loose_column(own);
        UNROLLED
        for (int i = 0; i < TILE_VECTORS; i++) {
            const int at = own + i * TILE_THREADS;
            if (at < split.vectors) {
                store(split.body(to) + at, load_aligned<vector<T>>(room + 1 + at));
            }
        }
        if (column < split.columns) {
            to[column] = elements(room)[column];
        }
    }
};

} // namespace tuned
