/* One softmax with a fault for each name. A comment names the line that a finding must give. */
#include <cuda_runtime.h>

#include "manners/offer.h"

enum fault {
    NONE,
    RACE,
    BARRIER,
    UNWRITTEN,
    SHARED_BOUNDS,
    OWN_BOUNDS,
    PAST_ROW,
    ABSENT,
    MASK,
    BOUND,
    GRID
};

template <fault F> __device__ float across_warp(float value, bool is_sum) {
    for (int by = 16; by > 0; by /= 2) {
        const unsigned lanes = F == MASK ? 0xffff : ~0U;
        const float other = __shfl_xor_sync(lanes, value, by); // MASK ABSENT
        value = is_sum ? value + other : fmaxf(value, other);
    }
    return value;
}

template <fault F> __device__ float across_block(float value, bool is_sum) {
    __shared__ float partial[F == SHARED_BOUNDS ? 3 : 8];
    value = across_warp<F>(value, is_sum);
    if (F != RACE) {
        __syncthreads();
    }
    if (threadIdx.x % 32 == 0) {
        partial[threadIdx.x / 32] = value; // RACE SHARED_BOUNDS
    }
    __syncthreads();
    if (F == BARRIER && threadIdx.x < 64) {
        __syncthreads(); // BARRIER
    }
    value = is_sum ? 0 : -INFINITY;
    for (unsigned i = 0; i < (F == UNWRITTEN && is_sum ? 5 : (blockDim.x + 31) / 32); i++) {
        const float other = partial[i]; // UNWRITTEN
        value = is_sum ? value + other : fmaxf(value, other);
    }
    return value;
}

template <fault F>
__global__ void __launch_bounds__(F == BOUND ? 64 : 128) softmax(float *y, const float *x, int n) {
    x += size_t(blockIdx.x) * n;
    float held[F == OWN_BOUNDS ? 2 : 4], most = -INFINITY, sum = 0;
    for (int i = threadIdx.x; i < n + (F == PAST_ROW); i += blockDim.x) {
        held[i / blockDim.x] = x[i]; // OWN_BOUNDS PAST_ROW
        most = fmaxf(most, held[i / blockDim.x]);
    }
    most = across_block<F>(most, false);
    for (int i = threadIdx.x; i < n; i += blockDim.x) {
        sum += expf(held[i / blockDim.x] - most);
    }
    sum = across_block<F>(sum, true);
    for (int i = threadIdx.x; i < n; i += blockDim.x) {
        y[size_t(blockIdx.x) * n + i] = expf(held[i / blockDim.x] - most) / sum;
    }
}

template <fault F> const char *launch(const rowcert_call *call) {
    const dim3 grid(call->rows, F == GRID ? 65536 : 1);
    softmax<F><<<grid, F == ABSENT ? 120 : 128>>>((float *)call->y, (const float *)call->x,
                                                  call->columns);
    return last_error();
}

#define KERNEL(F)                                                                                  \
    { #F, "softmax", "f32", "rows=1- columns=1-400 lanes=64", launch < F> }
OFFER("cuda", KERNEL(NONE), KERNEL(RACE), KERNEL(BARRIER), KERNEL(UNWRITTEN), KERNEL(SHARED_BOUNDS),
      KERNEL(OWN_BOUNDS), KERNEL(PAST_ROW), KERNEL(ABSENT), KERNEL(MASK), KERNEL(BOUND),
      KERNEL(GRID))
