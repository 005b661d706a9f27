/* As in llm.c: a warp a row with cooperative groups, an online normalizer, and streaming loads. */
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <float.h>

#include "offer.h"

namespace cg = cooperative_groups;

struct __align__(8) Running {
    float top, total;
};

__device__ __forceinline__ Running combine(Running a, Running b) {
    const float top = fmaxf(a.top, b.top);
    return {top, a.total * expf(a.top - top) + b.total * expf(b.top - top)};
}

__global__ void online(float *__restrict__ out, const float *__restrict__ inp, int N, int C) {
    cg::thread_block_tile<32> warp = cg::tiled_partition<32>(cg::this_thread_block());
    const size_t row = blockIdx.x * warp.meta_group_size() + warp.meta_group_rank();
    if (row >= N) {
        return;
    }
    Running own = {-FLT_MAX, 0.0f};
    for (int i = warp.thread_rank(); i < C; i += warp.size()) {
        own = combine(own, {inp[row * C + i], 1.0f});
    }
    const Running all = cg::reduce(warp, own, combine);
    for (int i = warp.thread_rank(); i < C; i += warp.size()) {
        __stcs(out + row * C + i, expf(__ldcs(inp + row * C + i) - all.top) / all.total);
    }
}

static const char *launch(const rowcert_call *call) {
    online<<<(call->rows + 3) / 4, 128>>>((float *)call->y, (const float *)call->x, call->rows,
                                          call->columns);
    return last_error();
}

OFFER("cuda", {"groups", "softmax", "f32", "rows=1- columns=1-8192 lanes=32", launch})
