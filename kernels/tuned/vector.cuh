/* Sixteen bytes of a row at a time, and how a row of any width and alignment divides into them. */
#pragma once

#include "kernels/include/rowcert/kernels.h"
#include "kernels/tuned/hardware.cuh"

namespace tuned {

constexpr int VECTOR_BYTES = 16;

template <typename T> struct alignas(VECTOR_BYTES) vector {
    static constexpr int size = VECTOR_BYTES / sizeof(T);
    static constexpr int per_word = size / 4;

    uint32_t words[4];

    /* Of zeros, or of -inf. */
    static __device__ vector filled(bool is_infinite) {
        constexpr uint32_t infinities = std::is_same_v<T, bf16>  ? 0xff80ff80
                                        : std::is_same_v<T, f16> ? 0xfc00fc00
                                                                 : 0xff800000;
        const uint32_t word = is_infinite ? infinities : 0;
        return {{word, word, word, word}};
    }

    static __device__ vector narrow(const float (&values)[size]) {
        vector packed;
        UNROLLED
        for (int i = 0; i < 4; i++) {
            packed.words[i] = narrow_word<T>(values + i * per_word);
        }
        return packed;
    }

    __device__ void widen(float (&values)[size]) const {
        UNROLLED
        for (int i = 0; i < 4; i++) {
            widen_word<T>(values + i * per_word, words[i]);
        }
    }

    template <bool NanWins> __device__ float largest() const {
        float values[size];
#if TUNED_PTX
        if constexpr (per_word == 2) {
            constexpr auto larger = max_of_pairs<T, NanWins>;
            widen_word<T>(values, larger(larger(words[0], words[1]), larger(words[2], words[3])));
            return max_of<NanWins>(values[0], values[1]);
        }
#endif
        widen(values);
        UNROLLED
        for (int i = 1; i < size; i++) {
            values[0] = max_of<NanWins>(values[0], values[i]);
        }
        return values[0];
    }
};

template <typename T> __device__ T narrow_one(float value) {
    const float both[] = {value, value};
    const uint32_t word = narrow_word<T>(both);
    T one;
    memcpy(static_cast<void *>(&one), &word, sizeof one);
    return one;
}

/* With no hint for the caches: on an H200, L1::no_allocate and .cs both cost several percent. */
template <typename T> __device__ vector<T> load(const vector<T> *from) {
#if TUNED_PTX
    vector<T> got;
    asm volatile("ld.global.v4.u32 {%0, %1, %2, %3}, [%4];"
                 : "=r"(got.words[0]), "=r"(got.words[1]), "=r"(got.words[2]), "=r"(got.words[3])
                 : "l"(from)
                 : "memory");
    return got;
#else
    return load_aligned<vector<T>>(from);
#endif
}

template <typename T> __device__ void store(vector<T> *to, vector<T> value) {
#if TUNED_PTX
    asm volatile("st.global.cs.v4.u32 [%0], {%1, %2, %3, %4};" ::"l"(to), "r"(value.words[0]),
                 "r"(value.words[1]), "r"(value.words[2]), "r"(value.words[3])
                 : "memory");
#else
    store_aligned(to, value);
#endif
}

template <typename T> __device__ const T *row_of(rowcert_input tensor, int64_t row) {
    return static_cast<const T *>(tensor.data) + row * tensor.stride;
}

template <typename T> __device__ T *row_of(rowcert_output tensor, int64_t row) {
    return static_cast<T *>(tensor.data) + row * tensor.stride;
}

/* A row is a head up to the first aligned address, whole vectors, and a tail. The elements of head
 * and tail are "loose", and are numbered from 0. */
template <typename T> struct row_split {
    int columns, head, vectors;

    static __device__ row_split of(const T *row, int width, unsigned alignment) {
        const unsigned gap = (0U - unsigned(reinterpret_cast<uintptr_t>(row))) & (alignment - 1);
        const int head = int(least(unsigned(width), gap / unsigned(sizeof(T))));
        return {width, head, int(unsigned(width - head) / vector<T>::size)};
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
