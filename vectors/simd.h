/* What lets the compiler turn loops over doubles into vector code. */
#pragma once

#include <stdint.h>
#include <stdlib.h>

/* Each lane does the same IEEE operations as scalar code, so results do not depend on the CPU. */
#if defined(__x86_64__) && !defined(__clang__)
#define VECTORIZED __attribute__((target_clones("avx512f", "avx2", "default")))
#else
#define VECTORIZED
#endif

/* For the body of a vectorized function, and what that calls. */
#define ALWAYS_INLINE __attribute__((always_inline)) static inline

enum { VECTOR_BYTES = 64, VECTOR_DOUBLES = VECTOR_BYTES / sizeof(double) }; /* of the widest */

static inline size_t vector_padded(size_t count) {
    return (count + VECTOR_DOUBLES - 1) / VECTOR_DOUBLES * VECTOR_DOUBLES;
}

/* Room for `arrays` of `count` doubles, which starts on a vector's boundary; free() it. */
static inline double *vector_allocate(size_t arrays, size_t count) {
    size_t bytes;
    return __builtin_mul_overflow(arrays + (arrays == 0), vector_padded(count + 1) * sizeof(double),
                                  &bytes)
               ? NULL
               : aligned_alloc(VECTOR_BYTES, bytes);
}

typedef union {
    double value;
    uint64_t bits;
} double_bits;

static inline uint64_t bits_of_double(double value) {
    return (double_bits){.value = value}.bits;
}

static inline double double_of_bits(uint64_t bits) {
    return (double_bits){.bits = bits}.value;
}

/* Unlike fmax and fmin these are single instructions. A NaN on the left is passed over. */
static inline double larger(double left, double right) {
    return left > right ? left : right;
}

static inline double smaller(double left, double right) {
    return left < right ? left : right;
}

/* `flag` is 0 or 1. Unlike several ?: on one condition, this is never turned into a branch. */
static inline double blend(int64_t flag, double if_set, double if_clear) {
    const uint64_t mask = -(uint64_t)flag;
    return double_of_bits((bits_of_double(if_set) & mask) | (bits_of_double(if_clear) & ~mask));
}
