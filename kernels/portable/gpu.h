/* portable/device.h on CUDA and HIP. */
#pragma once

#if defined(ROWCERT_FOR_HIP)
#include <hip/hip_runtime.h>

#include <hip/hip_fp16.h>
#define GPU(name) hip##name
#else
#include <cuda_fp16.h>
#include <cuda_runtime.h>
#define GPU(name) cuda##name
#endif

#include <stdint.h>
#include <string.h>

#define SHARED(type, name, count) __shared__ type name[count]

inline const char *gpu_message(GPU(Error_t) status) {
    return status == GPU(Success) ? nullptr : GPU(GetErrorString)(status);
}

template <typename... Parameters, typename... Arguments>
const char *launch(void (*kernel)(Parameters...), dim3 grid, dim3 block, Arguments... arguments) {
    kernel<<<grid, block>>>(arguments...);
    return gpu_message(GPU(GetLastError)());
}

/* HIP's host pass sees a warpSize of 64 whatever the target, so only device code may ask. */
__device__ inline int wave_size() {
#if defined(__NVCC__)
    return 32;
#else
    return warpSize;
#endif
}

__device__ inline int lane_index() {
    return threadIdx.x % wave_size();
}

__device__ inline int wave_index() {
    return threadIdx.x / wave_size();
}

/* The hardware moves 32 bits at a time. */
template <typename V> __device__ inline V shuffle(V value, int lane) {
    int words[(sizeof(V) + 3) / 4] = {};
    memcpy(words, &value, sizeof(V));
    for (int &word : words) {
#if defined(__NVCC__)
        word = __shfl_sync(0xffffffffU, word, lane);
#else
        word = __shfl(word, lane);
#endif
    }
    memcpy(&value, words, sizeof(V));
    return value;
}

template <typename V> __device__ inline V shuffle_xor(V value, int mask) {
    return shuffle(value, lane_index() ^ mask);
}

template <typename V> __device__ inline V shuffle_down(V value, int distance) {
    const int lane = lane_index() + distance;
    return shuffle(value, lane < wave_size() ? lane : lane_index());
}

template <typename V> __device__ inline V load_aligned(const void *from) {
    return *static_cast<const V *>(from);
}

template <typename V> __device__ inline void store_aligned(V *to, V value) {
    *to = value;
}

__device__ inline float f16_widen(uint16_t bits) {
    return __half2float(__ushort_as_half(bits));
}

__device__ inline uint16_t f16_round(float value) {
    return __half_as_ushort(__float2half_rn(value));
}
