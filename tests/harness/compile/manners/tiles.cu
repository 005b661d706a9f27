/* As in the short teaching versions of FlashAttention: a thread a query, and tiles of K and V in
 * dynamic shared memory. */
#include <cuda_runtime.h>

#include "offer.h"

constexpr int TILE = 16, QUERIES = 32, MOST_DIM = 256;

__global__ void forward(float *O, const float *Q, const float *K, const float *V, int queries,
                        int keys, int d, float scale) {
    extern __shared__ float sram[];
    float *Kj = sram, *Vj = &sram[TILE * d], out[MOST_DIM] = {}, m = -INFINITY, l = 0;
    const size_t head = blockIdx.z * gridDim.y + blockIdx.y;
    const int query = blockIdx.x * QUERIES + threadIdx.x;
    for (int j = 0; j < keys; j += TILE) {
        const int count = min(TILE, keys - j);
        __syncthreads();
        for (int i = threadIdx.x; i < count * d; i += QUERIES) {
            Kj[i] = K[(head * keys + j) * d + i];
            Vj[i] = V[(head * keys + j) * d + i];
        }
        __syncthreads();
        for (int key = 0; query < queries && key < count; key++) {
            float s = 0;
            for (int i = 0; i < d; i++) {
                s += Q[(head * queries + query) * d + i] * Kj[key * d + i];
            }
            s *= scale;
            if (s == -INFINITY) {
                continue;
            }
            const float raised = fmaxf(m, s), old = expf(m - raised), p = expf(s - raised);
            for (int i = 0; i < d; i++) {
                out[i] = out[i] * old + p * Vj[key * d + i];
            }
            l = l * old + p;
            m = raised;
        }
    }
    for (int i = 0; query < queries && i < d; i++) {
        O[(head * queries + query) * d + i] = out[i] / l;
    }
}

static const char *launch(const rowcert_call *call) {
    const auto data = [&](const char *name) {
        return (float *)rowcert_find_tensor(call, name)->data;
    };
    const int64_t *shape = rowcert_find_tensor(call, "q")->shape;
    const dim3 grid((shape[2] + QUERIES - 1) / QUERIES, shape[1], shape[0]);
    forward<<<grid, QUERIES, 2 * TILE * shape[3] * sizeof(float)>>>(
        data("o"), data("q"), data("k"), data("v"), shape[2], call->columns, shape[3],
        *rowcert_find_parameter(call, "scale"));
    return last_error();
}

OFFER("cuda", {"tiles", "attention", "f32", "rows=1- columns=1-512 lanes=1", launch})
