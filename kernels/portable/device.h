/* The one header that a kernel needs to build for CUDA, HIP and the CPU executor.
 *
 * Kernels keep CUDA's spelling (__global__, __device__, threadIdx, blockIdx, blockDim, gridDim,
 * dim3, __syncthreads). What differs between the three has a name of its own:
 *
 *   launch(kernel, grid, block, arguments...)  NULL, or why the launch was refused
 *   device_wave_size()                         lanes a wave, for host code
 *   wave_size(), lane_index(), wave_index()    for device code, in one-dimensional blocks
 *   shuffle(value, lane)                       that lane's value; the whole wave must call it
 *   shuffle_xor(value, mask), shuffle_down(value, distance)
 *   SHARED(type, name, count);                 an array in shared memory
 *   in_memory(argument)                        a large argument, where it takes no registers
 *   load_packed(pointer)                       16 bytes, which must be aligned
 */
#pragma once

#if defined(ROWCERT_FOR_SIM)
#include "kernels/portable/sim.h"
#else
#include "kernels/portable/gpu.h"
#endif

#include "kernels/portable/elements.h"

#include <new>

constexpr int MAX_THREADS = 1024;
constexpr int MAX_WAVES = MAX_THREADS / 32;
constexpr int PACKED_BYTES = 16;

int device_wave_size();

__device__ inline int wave_count() {
    return int(blockDim.x + wave_size() - 1) / wave_size();
}

/* Called by the whole block, once for each type. AMD's compiler holds a kernel's arguments in
 * scalar registers, of which a few tensors' descriptions need more than there are. NVIDIA's leaves
 * them in constant memory. */
template <typename V> __device__ inline const V &in_memory(const V &argument) {
#if defined(__NVCC__)
    return argument;
#else
    struct alignas(V) room {
        unsigned char bytes[sizeof(V)];
    };
    SHARED(room, copy, 1);
    if (threadIdx.x == 0) {
        new (copy) V(argument);
    }
    __syncthreads();
    return *reinterpret_cast<const V *>(copy);
#endif
}

template <typename T> struct alignas(PACKED_BYTES) packed {
    static constexpr int COUNT = PACKED_BYTES / sizeof(T);
    T at[COUNT];
};

template <typename T> __device__ inline packed<T> load_packed(const T *from) {
    return load_aligned<packed<T>>(from);
}
