// The same function for a GPU, in the words that CUDA and HIP share: a block takes a row at a time.
#include "my_softmax.h"

#ifdef __HIPCC__
#include <hip/hip_runtime.h>
#endif
#include <math.h>

enum { THREADS = 256, MOST_BLOCKS = 65535 };

static __device__ float reduce(float value, bool is_sum) {
    __shared__ float partial[THREADS];
    __syncthreads(); // the last result may still be being read
    partial[threadIdx.x] = value;
    for (unsigned half = THREADS / 2; half > 0; half /= 2) {
        __syncthreads();
        if (threadIdx.x < half) {
            const float other = partial[threadIdx.x + half];
            value = is_sum ? value + other : fmaxf(value, other);
            partial[threadIdx.x] = value;
        }
    }
    __syncthreads();
    return partial[0];
}

static __global__ void softmax_rows(float *y, int64_t y_stride, const float *x, int64_t x_stride,
                                    int64_t rows, int64_t columns) {
    for (int64_t row = blockIdx.x; row < rows; row += gridDim.x) {
        const float *in = x + row * x_stride;
        float most = -INFINITY;
        for (int64_t i = threadIdx.x; i < columns; i += THREADS) {
            most = fmaxf(most, in[i]);
        }
        most = reduce(most, false);
        float sum = 0;
        for (int64_t i = threadIdx.x; i < columns; i += THREADS) {
            sum += expf(in[i] - most);
        }
        sum = reduce(sum, true);
        for (int64_t i = threadIdx.x; i < columns; i += THREADS) {
            y[row * y_stride + i] = expf(in[i] - most) / sum;
        }
    }
}

void my_softmax(float *y, int64_t y_stride, const float *x, int64_t x_stride, int64_t rows,
                int64_t columns) {
    if (rows > 0) {
        const unsigned blocks = rows < MOST_BLOCKS ? unsigned(rows) : unsigned(MOST_BLOCKS);
        softmax_rows<<<blocks, THREADS>>>(y, y_stride, x, x_stride, rows, columns);
    }
}
