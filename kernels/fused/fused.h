/* `fused`: the `looped` design behind the logit stage, with results in any format. One kernel
 * serves softmax, log_softmax, logsumexp and normalizer. */
#pragma once

#include "kernels/fused/stage.h"
#include "kernels/softmax/softmax.h"
#include "kernels/state/normalizer.h"

template <typename T, bool has_elements, typename A = precise<T>>
__global__ void __launch_bounds__(MAX_THREADS)
    fused_kernel(rowcert_call call, stage_terms given, state_results outputs, choices chosen) {
    const stage_terms &terms = in_memory(given);
    const state_results &results = in_memory(outputs);
    for (int64_t row = blockIdx.x; row < call.rows; row += gridDim.x) {
        const logits<T, A> z(call, terms, row);
        const state<A> whole = z.with_sink(block_scan<A>(z, z.length));
        if constexpr (has_elements) {
            const finisher<A> finish(whole, chosen);
            const A factor = chosen.out_scale > 0 ? A(chosen.out_scale) : 1;
            for (int64_t at = threadIdx.x; at < call.columns; at += blockDim.x) {
                results.y.store(row, at, factor * finish(z[at]), chosen.saturates);
            }
        } else {
            results.store(row, whole);
        }
    }
}

template <typename T, bool has_elements>
const char *fused_looped(const rowcert_call &call, choices chosen) {
    return launch(fused_kernel<T, has_elements>, grid_for(call.rows), block_for(call.columns), call,
                  stage_terms(call), state_results(call), chosen);
}
