/* As in vLLM's router: CUB's block reduction of key and value, and 32-bit indices. */
#include <cub/cub.cuh>
#include <cuda_bf16.h>

#include "offer.h"

template <int TPB>
__launch_bounds__(TPB) __global__
    void best_expert(int *chosen, const __nv_bfloat16 *gates, int experts) {
    using Pair = cub::KeyValuePair<int, float>;
    using Reduce = cub::BlockReduce<Pair, TPB>;
    __shared__ typename Reduce::TempStorage storage;
    Pair own(experts, -INFINITY);
    for (int expert = threadIdx.x; expert < experts; expert += TPB) {
        const float gate = __bfloat162float(gates[size_t(blockIdx.x) * experts + expert]);
        own = cub::ArgMax()(own, Pair(expert, isnan(gate) ? -INFINITY : gate));
    }
    const Pair best = Reduce(storage).Reduce(own, cub::ArgMax());
    if (threadIdx.x == 0) {
        chosen[blockIdx.x] = best.key;
    }
}

static const char *launch(const rowcert_call *call) {
    static constexpr int TPB = 256;
    best_expert<TPB><<<call->rows, TPB, 0, nullptr>>>(
        (int *)call->y, (const __nv_bfloat16 *)call->x, call->columns);
    return last_error();
}

OFFER("cuda", {"block_reduce", "argmax", "bf16", "rows=1- index-dtype=i32 nan=unspecified", launch})
