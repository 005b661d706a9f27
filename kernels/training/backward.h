/* softmax_backward and log_softmax_backward, `looped`: one block a row, which adds up the row and
 * then reads it again. A thread writes only what it has read itself, so dx may be dy. */
#pragma once

#include "kernels/fused/stage.h"
#include "kernels/module/variant.h"
#include "kernels/parts/reduce.h"

struct backward_tensors {
    tensor y, dy, dx;
    double scale;

    explicit backward_tensors(const rowcert_call &call)
        : y(call, "y"), dy(call, "dy"), dx(call, "dx"),
          scale(stage_terms::parameter(call, "scale", 1)) {}
};

template <typename T, typename A = precise<T>>
__global__ void __launch_bounds__(MAX_THREADS)
    backward_kernel(rowcert_call call, backward_tensors all, bool logarithmic) {
    for (int64_t row = blockIdx.x; row < call.rows; row += gridDim.x) {
        const T *y = &all.y.at<T>(row), *dy = &all.dy.at<T>(row);
        A sum = 0;
        for (int64_t at = threadIdx.x; at < call.columns; at += blockDim.x) {
            sum += logarithmic ? A(dy[at]) : A(y[at]) * A(dy[at]);
        }
        sum = block_sum(sum);
        for (int64_t at = threadIdx.x; at < call.columns; at += blockDim.x) {
            const A dx = logarithmic ? A(dy[at]) - exponential(A(y[at])) * sum
                                     : A(y[at]) * (A(dy[at]) - sum);
            all.dx.at<T>(row, at) = T(A(all.scale) * dx);
        }
    }
}

template <typename T> const char *backward_looped(const rowcert_call &call, choices chosen) {
    return launch(backward_kernel<T>, grid_for(call.rows), block_for(call.columns), call,
                  backward_tensors(call), chosen.logarithm);
}
