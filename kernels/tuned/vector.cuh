/* Sixteen bytes of a row at a time, and how a row of any width and alignment divides into them. */
#pragma once

#include "kernels/parts/shape.h"
#include "kernels/tuned/tuned.h"

#include <cuda_bf16.h>

/* Kernels have a body only where it can run. launch.cuh declines the empty ones. */
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ == 900
#define TUNED_DEVICE_PASS 1
#else
#define TUNED_DEVICE_PASS 0
#endif

namespace tuned {

constexpr int VECTOR_BYTES = 16;
constexpr int WARP = 32;

/* A word is four bytes: two elements of 16 bits, or one of 32. */
template <typename T> struct word_of;

template <> struct word_of<float> {
    using type = float;
    static constexpr unsigned minus_infinities = 0xff800000;
    static __device__ void widen(float *values, float word) {
        values[0] = word;
    }
    static __device__ float narrow(const float *values) {
        return values[0];
    }
};

template <> struct word_of<bf16> {
    using type = __nv_bfloat162;
    static constexpr unsigned minus_infinities = 0xff80ff80;
    static __device__ void widen(float *values, type word) {
        unsigned bits;
        memcpy(&bits, &word, sizeof bits);
        values[0] = float_from_bits(bits << 16);
        values[1] = float_from_bits(bits & 0xffff0000);
    }
    static __device__ type narrow(const float *values) {
        return __floats2bfloat162_rn(values[0], values[1]);
    }
};

template <> struct word_of<f16> {
    using type = __half2;
    static constexpr unsigned minus_infinities = 0xfc00fc00;
    static __device__ void widen(float *values, type word) {
        values[0] = __low2float(word);
        values[1] = __high2float(word);
    }
    static __device__ type narrow(const float *values) {
        return __floats2half2_rn(values[0], values[1]);
    }
};

/* The larger of two, half by half in a pair. NaN wins, or else loses to every number. */
template <bool NanWins> __device__ float max_of(float a, float b) {
    if constexpr (NanWins) {
        asm("max.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
        return a;
    } else {
        return fmaxf(a, b);
    }
}

template <bool NanWins, typename Pair> __device__ Pair max_of(Pair a, Pair b) {
    return NanWins ? __hmax2_nan(a, b) : __hmax2(a, b);
}

template <typename T> struct vector {
    static constexpr int size = VECTOR_BYTES / sizeof(T);
    static constexpr int per_word = size / 4;
    using word = typename word_of<T>::type;

    uint4 bits;

    static __device__ vector minus_infinities() {
        constexpr unsigned fill = word_of<T>::minus_infinities;
        return {{fill, fill, fill, fill}};
    }

    static __device__ vector narrow(const float (&values)[size]) {
        vector packed;
        word words[4];
#pragma unroll
        for (int i = 0; i < 4; i++) {
            words[i] = word_of<T>::narrow(values + i * per_word);
        }
        memcpy(&packed.bits, words, VECTOR_BYTES);
        return packed;
    }

    __device__ word word_at(int i) const {
        const unsigned all[4] = {bits.x, bits.y, bits.z, bits.w};
        word one;
        memcpy(static_cast<void *>(&one), &all[i], sizeof one);
        return one;
    }

    __device__ void widen(float (&values)[size]) const {
#pragma unroll
        for (int i = 0; i < 4; i++) {
            word_of<T>::widen(values + i * per_word, word_at(i));
        }
    }

    template <bool NanWins> __device__ float largest() const {
        float halves[per_word];
        word_of<T>::widen(halves, max_of<NanWins>(max_of<NanWins>(word_at(0), word_at(1)),
                                                  max_of<NanWins>(word_at(2), word_at(3))));
        return per_word == 1 ? halves[0] : max_of<NanWins>(halves[0], halves[per_word - 1]);
    }
};

/* Nothing is read twice, so nothing is kept in the first-level cache. */
template <typename T> __device__ vector<T> load(const vector<T> *from) {
    uint4 bits;
    asm volatile("ld.global.L1::no_allocate.v4.u32 {%0, %1, %2, %3}, [%4];"
                 : "=r"(bits.x), "=r"(bits.y), "=r"(bits.z), "=r"(bits.w)
                 : "l"(from)
                 : "memory");
    return {bits};
}

/* The same without that hint. On an H200 it is 2% faster on rows of 64 bytes, and 3% slower on
 * rows of 8 KiB. */
template <typename T> __device__ vector<T> load_cached(const vector<T> *from) {
    uint4 bits;
    asm volatile("ld.global.v4.u32 {%0, %1, %2, %3}, [%4];"
                 : "=r"(bits.x), "=r"(bits.y), "=r"(bits.z), "=r"(bits.w)
                 : "l"(from)
                 : "memory");
    return {bits};
}

template <typename T> __device__ void store(vector<T> *to, vector<T> value) {
    asm volatile("st.global.v4.u32 [%0], {%1, %2, %3, %4};" ::"l"(to), "r"(value.bits.x),
                 "r"(value.bits.y), "r"(value.bits.z), "r"(value.bits.w)
                 : "memory");
}

/* A row is a head up to the first aligned address, whole vectors, and a tail. The elements of head
 * and tail are "loose", and are numbered from 0. */
template <typename T> struct row_split {
    int columns, head, vectors;

    __device__ row_split(const T *row, int width, unsigned alignment) : columns(width) {
        const unsigned gap = (0U - unsigned(reinterpret_cast<uintptr_t>(row))) & (alignment - 1);
        head = int(min(unsigned(width), gap / unsigned(sizeof(T))));
        vectors = int(unsigned(width - head) / vector<T>::size);
    }

    /* At or past `columns` if there is no such element. */
    __device__ int loose_column(int number) const {
        return number < head ? number : number + vectors * vector<T>::size;
    }

    __device__ const vector<T> *body(const T *row) const {
        return reinterpret_cast<const vector<T> *>(row + head);
    }
    __device__ vector<T> *body(T *row) const {
        return reinterpret_cast<vector<T> *>(row + head);
    }
};

template <typename T> __host__ __device__ constexpr int most_loose(int alignment) {
    return (alignment + VECTOR_BYTES) / int(sizeof(T)) - 2;
}

} // namespace tuned
