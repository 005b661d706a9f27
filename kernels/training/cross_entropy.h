/* cross_entropy, `fused`: the row's state from the logit stage, and then the gradient if that is
 * asked for. Every logit of the loss is read before a gradient is written, so dx may be x. */
#pragma once

#include "kernels/fused/stage.h"
#include "kernels/module/variant.h"
#include "kernels/parts/online.h"

struct loss_terms {
    stage_terms stage;
    tensor target, loss, dx;
    double smoothing, z_loss;

    explicit loss_terms(const rowcert_call &call)
        : stage(call), target(call, "target"), loss(call, "loss"), dx(call, "dx"),
          smoothing(stage_terms::parameter(call, "smoothing", 0)),
          z_loss(stage_terms::parameter(call, "z_loss", 0)) {}
};

/* The mean distance of the logits from `max`, by the whole block. */
template <typename A, typename Row>
__device__ inline A block_mean_distance(const Row &z, int64_t count, A max) {
    A sum = 0;
    for (int64_t at = threadIdx.x; at < count; at += blockDim.x) {
        sum += max - z[at];
    }
    return block_sum(sum) / A(count);
}

template <typename T, typename A = precise<T>>
__global__ void __launch_bounds__(MAX_THREADS)
    cross_entropy_kernel(rowcert_call passed, loss_terms given) {
    const rowcert_call &call = in_memory(passed);
    const loss_terms &terms = in_memory(given);
    for (int64_t row = blockIdx.x; row < call.rows; row += gridDim.x) {
        const logits<T, A> z(call, terms.stage, row);
        const int64_t target = terms.target.at<int64_t>(row);
        const bool is_ignored = target < 0;
        const A of_target = is_ignored ? 0 : z[target];
        const state<A> whole = z.with_sink(block_scan<A>(z, z.length));
        const A smoothing = A(terms.smoothing), log_sum = logarithm(whole.sum);
        const A lse = whole.max + log_sum;
        A loss = log_sum + (1 - smoothing) * (whole.max - of_target);
        /* Without smoothing, a logit of -inf must not meet a factor of 0. */
        if (smoothing > 0) {
            loss += smoothing * block_mean_distance(z, call.columns, whole.max);
        }
        if (threadIdx.x == 0) {
            terms.loss.at<A>(row) = is_ignored ? 0 : loss + A(terms.z_loss) * lse * lse;
        }
        const A gain = (1 + 2 * A(terms.z_loss) * lse) / whole.sum;
        const A spread = smoothing / A(call.columns);
        for (int64_t at = threadIdx.x; terms.dx.data != nullptr && at < call.columns;
             at += blockDim.x) {
            const A label = at == target ? spread + (1 - smoothing) : spread;
            const A dx = z.derivative(at) * (gain * weight(z[at], whole.max) - label);
            terms.dx.at<T>(row, at) = T(is_ignored ? 0 : dx);
        }
    }
}

template <typename T> const char *cross_entropy_fused(const rowcert_call &call, choices) {
    return launch(cross_entropy_kernel<T>, grid_for(call.rows), block_for(call.columns), call,
                  loss_terms(call));
}
