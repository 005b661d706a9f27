/* As in PyTorch and Megatron: a row in the registers of part of a warp, a template for each power
 * of two, and launches in a macro. */
#include <cmath>
#include <cuda_fp16.h>
#include <cuda_runtime.h>

#include "offer.h"

template <typename T> struct Larger {
    __device__ __forceinline__ T operator()(T a, T b) const {
        return a < b ? b : a;
    }
};

template <typename T> struct Plus {
    __device__ __forceinline__ T operator()(T a, T b) const {
        return a + b;
    }
};

template <int WIDTH, template <typename> class Op>
__device__ __forceinline__ float butterfly(float value) {
#pragma unroll
    for (int distance = WIDTH / 2; distance > 0; distance /= 2) {
        value = Op<float>()(value, __shfl_xor_sync(0xffffffff, value, distance, WIDTH));
    }
    return value;
}

template <typename scalar_t, int LOG2>
__global__ void in_registers(scalar_t *dst, const scalar_t *src, int rows, int count) {
    constexpr int WIDTH = (1 << LOG2) < 32 ? (1 << LOG2) : 32, STEPS = (1 << LOG2) / WIDTH;
    const int64_t row = int64_t(blockDim.y) * blockIdx.x + threadIdx.y;
    const int usable = row < rows ? count : 0;
    float held[STEPS], most = -INFINITY, sum = 0;
    for (int step = 0; step < STEPS; step++) {
        const int at = step * WIDTH + threadIdx.x;
        held[step] = at < usable ? static_cast<float>(src[row * count + at]) : -INFINITY;
        most = Larger<float>()(most, held[step]);
    }
    most = butterfly<WIDTH, Larger>(most);
    for (float &value : held) {
        sum += value = std::exp(value - most);
    }
    sum = butterfly<WIDTH, Plus>(sum);
    for (int step = 0; step * WIDTH + int(threadIdx.x) < usable && step < STEPS; step++) {
        dst[row * count + step * WIDTH + threadIdx.x] = held[step] / sum;
    }
}

#define TRY_SIZE(LOG2)                                                                             \
    if (count <= 1 << LOG2) {                                                                      \
        const dim3 threads(min(1 << LOG2, 32), 128 / min(1 << LOG2, 32));                          \
        in_registers<scalar_t, LOG2><<<(rows + threads.y - 1) / threads.y, threads, 0, 0>>>(       \
            (scalar_t *)call->y, (const scalar_t *)call->x, rows, count);                          \
        return last_error();                                                                       \
    }

template <typename scalar_t> const char *dispatch(const rowcert_call *call) {
    const int rows = call->rows, count = call->columns;
    TRY_SIZE(2) TRY_SIZE(4) TRY_SIZE(7) TRY_SIZE(10);
    return "too wide";
}

OFFER("cuda",
      {"persistent.f16", "softmax", "f16", "rows=1- columns=1-1024 lanes=32", dispatch<half>},
      {"persistent.f32", "softmax", "f32", "rows=1- columns=1-1024 lanes=32", dispatch<float>})
