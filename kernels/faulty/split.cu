/* Faulty softmax in two kernels: a wave for each chunk writes its state to scratch, and a block
 * for each row merges those and writes the results. */
#include "kernels/faulty/fault.h"

namespace split {

enum fault_id {
    SOUND,
    MASKED_CHUNK,
    CHUNKS_OVERLAP,
    ONE_PARTIAL_A_THREAD,
    SCRATCH_ASSUMED_ZERO,
    STALE_SCRATCH
};

constexpr int CHUNK = 1024, FINISHING_THREADS = 256;

template <typename T> __global__ void scan_kernel(rowcert_call call, int fault) {
    const int64_t chunks = divide_up(call.columns, CHUNK);
    const int64_t begin = blockIdx.x % chunks * CHUNK;
    const int64_t count =
        smaller(call.columns - begin, fault == CHUNKS_OVERLAP ? CHUNK + 1 : CHUNK);
    state<float> found = block_scan<float>(x_row<T>(call, blockIdx.x / chunks) + begin, count);
    state<float> *partial = static_cast<state<float> *>(call.scratch) + blockIdx.x;
    if (threadIdx.x != 0 || (fault == STALE_SCRATCH && found.max == -INFINITY)) {
        return;
    }
    if (fault == MASKED_CHUNK && found.max == -INFINITY) {
        found.sum = expf(-INFINITY - found.max);
    }
    *partial = {found.max, fault == SCRATCH_ASSUMED_ZERO ? partial->sum + found.sum : found.sum};
}

template <typename T> __global__ void finish_kernel(rowcert_call call, int fault) {
    const int64_t chunks = divide_up(call.columns, CHUNK);
    const auto *partials = static_cast<const state<float> *>(call.scratch) + blockIdx.x * chunks;
    const int64_t end = fault == ONE_PARTIAL_A_THREAD ? smaller(chunks, blockDim.x) : chunks;
    state<float> mine = state_empty<float>();
    for (int64_t i = threadIdx.x; i < end; i += blockDim.x) {
        const float max = larger(mine.max, partials[i].max);
        mine = {max, state_sum_from(mine, max) + state_sum_from(partials[i], max)};
    }
    const state<float> whole = block_merge(mine);
    const T *x = x_row<T>(call, blockIdx.x);
    T *y = y_row<T>(call, blockIdx.x);
    for (int64_t i = threadIdx.x; i < call.columns; i += blockDim.x) {
        y[i] = T(weight(float(x[i]), whole.max) / whole.sum);
    }
}

template <typename T> const char *run(const rowcert_call &call, int fault) {
    const int64_t chunks = divide_up(call.columns, CHUNK);
    const char *error = launch(scan_kernel<T>, unsigned(call.rows * chunks),
                               unsigned(device_wave_size()), call, fault);
    return error != nullptr ? error
                            : launch(finish_kernel<T>, unsigned(call.rows),
                                     block_of(chunks, FINISHING_THREADS), call, fault);
}

size_t scratch_bytes(const rowcert_call *call) {
    return call->rows * divide_up(call->columns, CHUNK) * sizeof(state<float>);
}

const registration faults([] {
    faulty_add(
        {"softmax", "split", "strided in-place", {run<bf16>, run<f16>, run<float>}, scratch_bytes},
        {{MASKED_CHUNK, "01-masked-block"},
         {CHUNKS_OVERLAP, "09-chunks-overlap"},
         {ONE_PARTIAL_A_THREAD, "12-too-many-partials"},
         {SCRATCH_ASSUMED_ZERO, "15-scratch-assumed-zero"},
         {STALE_SCRATCH, "15-stale-scratch"}});
});

} // namespace split
