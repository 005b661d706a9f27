/* What lets the compiler turn loops over doubles into vector code. */
#pragma once

#include <stdint.h>

/* Each lane does the same IEEE operations as scalar code, so results do not depend on the CPU. */
#if defined(__x86_64__) && !defined(__clang__)
#define VECTORIZED __attribute__((target_clones("avx512f", "avx2", "default")))
#else
#define VECTORIZED
#endif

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
