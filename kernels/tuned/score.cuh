/* A value and its column as one integer, whose order holds the rules for ties and NaN. So any tree
 * of integer maxima gives the same answer. Every score is above 0, which stands for no element. */
#pragma once

#include "kernels/tuned/vector.cuh"

namespace tuned {

/* Adding 0 turns -0 into +0. A NaN that is skipped ranks below -inf. */
template <bool NanWins> __device__ uint32_t rank_under(float value) {
    const uint32_t bits = float_to_bits(value + 0.0F);
    return is_nan(value) ? (NanWins ? ~0U : 1) : bits ^ (uint32_t(int32_t(bits) >> 31) | 1U << 31);
}

/* A score of 32 bits is for elements of 16, whose ranks leave 13 bits free. */
template <typename Score> struct scoring {
    static constexpr int PLACES = sizeof(Score) == sizeof(uint32_t) ? 0x1fff : 0x7fffffff;
    bool ties_last;
    int origin = ties_last ? 1 : PLACES, direction = ties_last ? 1 : -1;

    __device__ Score of(uint32_t rank, int column) const {
        return (Score(rank) << (8 * sizeof(Score) - 32) & ~Score(PLACES)) |
               uint32_t(origin + direction * column);
    }

    __device__ int column(Score score) const {
        return (int(score & PLACES) - origin) * direction;
    }
};

} // namespace tuned
