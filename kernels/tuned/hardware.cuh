/* The instructions that the tuned kernels want, and plain code for the cards that lack them. */
#pragma once

#include "kernels/portable/device.h"

/* HIP's NVIDIA platform takes the plain code, so that it tries what an AMD card would run. */
#if defined(__NVCC__) && !defined(ROWCERT_FOR_HIP)
#define TUNED_FOR_CUDA 1
#else
#define TUNED_FOR_CUDA 0
#endif

#if TUNED_FOR_CUDA && __CUDA_ARCH__ >= 800
#define TUNED_PTX 1
#else
#define TUNED_PTX 0
#endif

/* Clusters need st.async, which came with CUDA 12.1. They have been tried on Hopper alone. */
#define TUNED_KNOWS_CLUSTERS (TUNED_FOR_CUDA && CUDART_VERSION >= 12010)
#if TUNED_KNOWS_CLUSTERS && __CUDA_ARCH__ == 900
#define TUNED_CLUSTERS 1
#else
#define TUNED_CLUSTERS 0
#endif

#if defined(ROWCERT_FOR_SIM)
#define UNROLLED
#define UNROLLED_BY_4
#define NOT_UNROLLED
#else
#define UNROLLED _Pragma("unroll")
#define UNROLLED_BY_4 _Pragma("unroll 4")
#define NOT_UNROLLED _Pragma("unroll 1")
#endif

namespace tuned {

/* A wave of 64 lanes serves as two warps. */
constexpr int WARP = 32;
constexpr int LINE_BYTES = 128;

template <typename V> __host__ __device__ constexpr V least(V a, V b) {
    return a < b ? a : b;
}

template <typename V> __host__ __device__ constexpr V most(V a, V b) {
    return a > b ? a : b;
}

/* e^(x - shift), or 0 where that is below 2^-126. */
inline __device__ float term(float x, float shift) {
    float power = (x - shift) * float(M_LOG2E);
#if TUNED_PTX
    asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(power));
    return power;
#else
    return exp2f(power);
#endif
}

inline __device__ float reciprocal(float value) {
#if TUNED_PTX
    return __fdividef(1.0F, value);
#else
    return 1.0F / value;
#endif
}

/* NaN wins, or else loses to every number. A signalling NaN would get past the C library's fmax. */
template <bool NanWins> __device__ float max_of(float a, float b) {
#if TUNED_PTX
    if constexpr (NanWins) {
        asm("max.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
    } else {
        a = fmaxf(a, b);
    }
    return a;
#else
    return a > b || is_nan(NanWins ? a : b) ? a : b;
#endif
}

/* A word is four bytes: two elements of 16 bits, or one of 32. */
template <typename T> __device__ void widen_word(float *values, uint32_t word) {
    if constexpr (std::is_same_v<T, float>) {
        values[0] = float_from_bits(word);
    } else if constexpr (std::is_same_v<T, bf16>) {
        values[0] = float_from_bits(word << 16);
        values[1] = float_from_bits(word & 0xffff0000);
    } else {
#if TUNED_PTX
        asm("{\n.reg .f16 a, b;\nmov.b32 {a, b}, %2;\ncvt.f32.f16 %0, a;\ncvt.f32.f16 %1, b;\n}"
            : "=f"(values[0]), "=f"(values[1])
            : "r"(word));
#else
        values[0] = f16_widen(uint16_t(word));
        values[1] = f16_widen(uint16_t(word >> 16));
#endif
    }
}

template <typename T> __device__ uint32_t narrow_word(const float *values) {
    if constexpr (std::is_same_v<T, float>) {
        return float_to_bits(values[0]);
    } else {
#if TUNED_PTX
        uint32_t word;
        if constexpr (std::is_same_v<T, bf16>) {
            asm("cvt.rn.bf16x2.f32 %0, %2, %1;" : "=r"(word) : "f"(values[0]), "f"(values[1]));
        } else {
            asm("cvt.rn.f16x2.f32 %0, %2, %1;" : "=r"(word) : "f"(values[0]), "f"(values[1]));
        }
        return word;
#else
        return T(values[0]).bits | uint32_t(T(values[1]).bits) << 16;
#endif
    }
}

#if TUNED_PTX
/* Of two elements of 16 bits, half by half. */
template <typename T, bool NanWins> __device__ uint32_t max_of_pairs(uint32_t a, uint32_t b) {
    if constexpr (std::is_same_v<T, bf16> && NanWins) {
        asm("max.NaN.bf16x2 %0, %0, %1;" : "+r"(a) : "r"(b));
    } else if constexpr (std::is_same_v<T, bf16>) {
        asm("max.bf16x2 %0, %0, %1;" : "+r"(a) : "r"(b));
    } else if constexpr (NanWins) {
        asm("max.NaN.f16x2 %0, %0, %1;" : "+r"(a) : "r"(b));
    } else {
        asm("max.f16x2 %0, %0, %1;" : "+r"(a) : "r"(b));
    }
    return a;
}
#endif

template <typename V> __device__ V from_partner(V value, int mask) {
#if TUNED_PTX
    return __shfl_xor_sync(~0U, value, mask);
#else
    return shuffle_xor(value, mask);
#endif
}

/* Orders a warp's accesses to shared memory. Elsewhere the shuffle before it has done that. */
inline __device__ void order_warp() {
#if defined(__NVCC__)
    __syncwarp();
#endif
}

/* Asks the second-level cache for up to a line a lane. The whole warp calls it. Hopper's bulk
 * prefetch is slower, since it needs a branch and a loop. */
inline __device__ void prefetch([[maybe_unused]] const void *from, [[maybe_unused]] int bytes,
                                [[maybe_unused]] int lane) {
#if TUNED_PTX
    if (lane * LINE_BYTES < bytes) {
        asm volatile(
            "prefetch.global.L2 [%0];" ::"l"(static_cast<const char *>(from) + lane * LINE_BYTES));
    }
#endif
}

} // namespace tuned
