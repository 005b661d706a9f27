/* As in NVIDIA's samples: blocks leave their parts, and the last to take a ticket joins them. The
 * row is staged in more dynamic shared memory than a kernel has without asking, as in OneFlow. */
#include <cuda_runtime.h>

#include "offer.h"

constexpr int PIECE = 16384, THREADS = 64;

struct Part {
    float most, sum;
};

__global__ void logsumexp(float *y, const float *x, int64_t columns, volatile Part *parts,
                          unsigned *tickets) {
    extern __shared__ __align__(sizeof(double)) unsigned char raw[];
    __shared__ float each[THREADS];
    float *staged = reinterpret_cast<float *>(raw), most = -INFINITY, sum = 0;
    const int64_t row = blockIdx.x, first = int64_t(blockIdx.y) * PIECE;
    const int count = min(int64_t(PIECE), columns - first);
    for (int i = threadIdx.x; i < count; i += THREADS) {
        most = fmaxf(most, staged[i] = x[row * columns + first + i]);
    }
    each[threadIdx.x] = most;
    __syncthreads();
    for (float other : each) {
        most = fmaxf(most, other);
    }
    for (int i = threadIdx.x; i < count; i += THREADS) {
        sum += staged[i] == most ? 1 : expf(staged[i] - most);
    }
    __syncthreads();
    each[threadIdx.x] = sum;
    __syncthreads();
    if (threadIdx.x > 0) {
        return;
    }
    double total = 0;
    for (float other : each) {
        total += other;
    }
    parts += row * gridDim.y;
    parts[blockIdx.y].most = most;
    parts[blockIdx.y].sum = total;
    __threadfence();
    if (atomicInc(&tickets[row], gridDim.y) == gridDim.y - 1) {
        total = 0;
        for (unsigned i = 0; i < gridDim.y; i++) {
            most = fmaxf(most, parts[i].most);
        }
        for (unsigned i = 0; i < gridDim.y; i++) {
            total += parts[i].sum * (parts[i].most == most ? 1 : exp(double(parts[i].most) - most));
        }
        y[row] = most + log(total);
    }
}

static size_t part_bytes(const rowcert_call *call) {
    return call->rows * ((call->columns + PIECE - 1) / PIECE) * sizeof(Part);
}

static size_t scratch_bytes(const rowcert_call *call) {
    return part_bytes(call) + call->rows * sizeof(unsigned);
}

static const char *launch(const rowcert_call *call) {
    unsigned *tickets = (unsigned *)((char *)call->scratch + part_bytes(call));
    const int bytes = sizeof(float) * (call->columns < PIECE ? call->columns : PIECE);
    cudaMemsetAsync(tickets, 0, call->rows * sizeof(unsigned));
    cudaFuncSetAttribute(logsumexp, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes);
    logsumexp<<<dim3(call->rows, (call->columns + PIECE - 1) / PIECE), THREADS, bytes>>>(
        (float *)call->y, (const float *)call->x, call->columns, (Part *)call->scratch, tickets);
    return last_error();
}

OFFER("cuda",
      {"last_block", "logsumexp", "f32", "rows=1- columns=1- lanes=64", launch, scratch_bytes})
