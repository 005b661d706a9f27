/* As in MIOpen: a wavefront a row, at whatever width the card has, and hipLaunchKernelGGL. */
#include <hip/hip_runtime.h>

#include "offer.h"

template <bool IS_LOG, int THREADS>
__global__ __launch_bounds__(THREADS) void SoftmaxForward(float *y, const float *x, int rows,
                                                          int n) {
    const size_t row = (hipBlockIdx_x * THREADS + hipThreadIdx_x) / warpSize;
    if (row >= size_t(rows)) {
        return;
    }
    float most = -INFINITY, sum = 0;
    for (int i = __lane_id(); i < n; i += warpSize) {
        most = fmaxf(most, x[row * n + i]);
    }
    for (int by = warpSize / 2; by > 0; by /= 2) {
        most = fmaxf(most, __shfl_xor(most, by));
    }
    for (int i = __lane_id(); i < n; i += warpSize) {
        sum += expf(x[row * n + i] - most);
    }
    for (int by = warpSize / 2; by > 0; by /= 2) {
        sum += __shfl_down(sum, by);
    }
    sum = __shfl(sum, 0);
    for (int i = __lane_id(); i < n; i += warpSize) {
        const float shifted = x[row * n + i] - most;
        y[row * n + i] = IS_LOG ? shifted - logf(sum) : expf(shifted) / sum;
    }
}

template <bool IS_LOG> const char *launch(const rowcert_call *call) {
    hipDeviceProp_t card;
    hipError_t error = hipGetDeviceProperties(&card, 0);
    if (error == hipSuccess) {
        hipLaunchKernelGGL(HIP_KERNEL_NAME(SoftmaxForward<IS_LOG, 256>),
                           dim3((call->rows * card.warpSize + 255) / 256), dim3(256), 0, 0,
                           (float *)call->y, (const float *)call->x, call->rows, call->columns);
        error = hipGetLastError();
    }
    return error == hipSuccess ? nullptr : hipGetErrorString(error);
}

OFFER("hip", {"wavefront", "softmax", "f32", "rows=1- columns=1- lanes=32", launch<false>},
      {"wavefront.log", "log_softmax", "f32", "rows=1- columns=1- lanes=32", launch<true>})
