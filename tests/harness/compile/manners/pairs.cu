/* As in FasterTransformer: half2, block reductions through a static array, and fast intrinsics. */
#include <cuda_fp16.h>

#include "offer.h"

#define FINAL_MASK 0xffffffff

template <bool IS_MAX> __inline__ __device__ float acrossWarp(float val) {
    for (int mask = 16; mask > 0; mask >>= 1) {
        const float other = __shfl_xor_sync(FINAL_MASK, val, mask, 32);
        val = IS_MAX ? max(val, other) : val + other;
    }
    return val;
}

template <bool IS_MAX> __inline__ __device__ float acrossBlock(float val) {
    static __shared__ float shared[32];
    const int lane = threadIdx.x & 0x1f, wid = threadIdx.x >> 5;
    val = acrossWarp<IS_MAX>(val);
    if (lane == 0) {
        shared[wid] = val;
    }
    __syncthreads();
    return acrossWarp<IS_MAX>(lane < blockDim.x / 32 ? shared[lane] : IS_MAX ? -INFINITY : 0.0f);
}

__global__ void softmaxPairs(half2 *out, const half2 *in, const int rows, const int pairs) {
    const size_t row = (size_t(blockIdx.z) * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
    if (row >= rows) {
        return;
    }
    __shared__ float s_max, s_inverse;
    const bool isInside = threadIdx.x < pairs;
    const half2 given =
        isInside ? __ldg(&in[row * pairs + threadIdx.x]) : __float2half2_rn(-INFINITY);
    const float most = acrossBlock<true>(fmaxf(__low2float(given), __high2float(given)));
    if (threadIdx.x == 0) {
        s_max = most;
    }
    __syncthreads();
    float2 terms = __half22float2(given);
    terms = make_float2(__expf(terms.x - s_max), __expf(terms.y - s_max));
    const float sum = acrossBlock<false>(terms.x + terms.y);
    if (threadIdx.x == 0) {
        s_inverse = __fdividef(1.0f, sum);
    }
    __syncthreads();
    if (isInside) {
        out[row * pairs + threadIdx.x] =
            __floats2half2_rn(terms.x * s_inverse, terms.y * s_inverse);
    }
}

static const char *launch(const rowcert_call *call) {
    const int pairs = call->columns / 2;
    dim3 grid((call->rows + 5) / 6, 2, 3), block((pairs + 31) / 32 * 32);
    softmaxPairs<<<grid, block>>>((half2 *)call->y, (const half2 *)call->x, call->rows, pairs);
    return last_error();
}

OFFER("cuda",
      {"pairs", "softmax", "f16", "rows=1- columns=2-2048 column-multiple=2 alignment=4", launch})
