/* Sizes of grids and blocks, and the rows of a call. All offsets have 64 bits. */
#pragma once

#include "kernels/portable/device.h"

#include <rowcert/plugin.h>

__host__ __device__ inline int64_t divide_up(int64_t count, int64_t size) {
    return (count + size - 1) / size;
}

__host__ __device__ inline int64_t smaller(int64_t a, int64_t b) {
    return a < b ? a : b;
}

/* Kernels loop over their work in steps of the grid, so no limit of a grid limits the rows. */
inline unsigned grid_for(int64_t pieces) {
    return unsigned(smaller(pieces, 65535));
}

/* The smallest block of 2^k waves that has `wanted` threads, but no more than `most`. */
inline unsigned block_of(int64_t wanted, int most) {
    int threads = device_wave_size();
    while (threads < wanted && threads < most) {
        threads *= 2;
    }
    return threads;
}

/* For a block that loops over `columns` values. A thread gets at most 16 + columns/256 of them,
 * which with the reduction's 10 levels stays within the depth that `lanes=256` declares. */
inline unsigned block_for(int64_t columns) {
    return block_of(divide_up(columns, 16), columns > 16384 ? MAX_THREADS : 256);
}

#define BLOCK_FOR_EDGES "512,1024,2048,16384"

template <typename T> __device__ inline const T *x_row(const rowcert_call &call, int64_t row) {
    return static_cast<const T *>(call.x) + row * call.stride;
}

template <typename T> __device__ inline T *y_row(const rowcert_call &call, int64_t row) {
    return static_cast<T *>(call.y) + row * call.y_stride;
}
