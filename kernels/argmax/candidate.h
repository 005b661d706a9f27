/* Argmax as the maximum of one total order, so that no reduction tree can decide a tie.
 *
 * A value becomes an unsigned rank that already holds the rules for NaN and for -0. Between equal
 * ranks the index decides.
 */
#pragma once

#include "kernels/module/variant.h"
#include "kernels/parts/reduce.h"
#include "kernels/parts/shape.h"

struct candidate {
    int64_t index;
    uint64_t rank;
};

/* Below every element, a skipped NaN too, so that its index is never the answer. */
__device__ inline candidate no_candidate() {
    return {-1, 0};
}

/* Integers only: a device that flushes subnormals in comparisons still tells them apart. */
template <typename A> __device__ inline uint64_t rank_of(A value, choices chosen) {
    using word = std::conditional_t<sizeof(A) == sizeof(uint64_t), uint64_t, uint32_t>;
    constexpr word SIGN = word(1) << (8 * sizeof(A) - 1);
    constexpr word INFINITE = word(sizeof(A) == sizeof(uint64_t) ? 0x7ff0000000000000 : 0x7f800000);
    word bits;
    memcpy(&bits, &value, sizeof bits);
    const word magnitude = bits & ~SIGN;
    if (magnitude > INFINITE) {
        return chosen.skip_nan ? 1 : ~word(0);
    }
    return (bits & SIGN) != 0 ? SIGN - magnitude : SIGN + magnitude;
}

struct by_rank {
    bool last_tie;

    __device__ candidate operator()(candidate a, candidate b) const {
        const bool a_wins = a.rank != b.rank ? a.rank > b.rank : (a.index > b.index) == last_tie;
        return a_wins ? a : b;
    }
};

/* The best of x[begin, end), by the whole block. The aligned middle is read 16 bytes at a time,
 * and the few elements before and after it singly. */
template <typename T>
__device__ inline candidate block_search(const T *x, int64_t begin, int64_t end, choices chosen) {
    constexpr int COUNT = packed<T>::COUNT;
    const int64_t lead = (0 - reinterpret_cast<uintptr_t>(x + begin)) % PACKED_BYTES / sizeof(T);
    const int64_t middle = smaller(begin + lead, end);
    const int64_t tail = end - (end - middle) % COUNT;
    const int64_t thread = threadIdx.x;

    /* A thread's indices only rise, so a tie is settled by whether an equal rank replaces. */
    candidate best = no_candidate();
    const auto consider = [&](T value, int64_t index) {
        const uint64_t rank = rank_of(precise<T>(value), chosen);
        if (chosen.last_tie ? rank >= best.rank : rank > best.rank) {
            best = {index, rank};
        }
    };
    if (begin + thread < middle) {
        consider(x[begin + thread], begin + thread);
    }
    for (int64_t at = middle + thread * COUNT; at < tail; at += int64_t(blockDim.x) * COUNT) {
        const packed<T> values = load_packed(x + at);
        for (int i = 0; i < COUNT; i++) {
            consider(values.at[i], at + i);
        }
    }
    if (tail + thread < end) {
        consider(x[tail + thread], tail + thread);
    }
    return block_reduce(best, no_candidate(), by_rank{chosen.last_tie});
}
