/* Barriers, shuffles and votes: CUDA's with a mask, and HIP's without. */
#pragma once

#include "kernels/dialect/language.h"

/* NOLINTBEGIN(bugprone-reserved-identifier): these are the dialect's names. */

using sim_lane_bits = std::conditional_t<warpSize == 64, unsigned long long, unsigned>;

/* A mask of lanes, and the line that passes it. */
struct sim_mask {
    uint64_t lanes;
    sim_site site;

    template <typename T,
              std::enable_if_t<std::is_integral_v<T> && 8 * sizeof(T) >= warpSize, int> = 0>
    sim_mask(T bits, sim_site where = sim_here())
        : lanes(sim_lane_bits(~bits) == 0 ? SIM_WHOLE_WAVE : sim_lane_bits(bits)), site(where) {
        if (lanes == 0) {
            sim_fault("the lane mask at %s:%d is 0", sim_file_name(site), site.line);
        }
    }

    template <typename T,
              std::enable_if_t<std::is_integral_v<T> && 8 * sizeof(T) < warpSize, int> = 0>
    [[deprecated("a 32-bit lane mask on 64 lanes, which HIP refuses. As in the usual port, "
                 "0xffffffff is taken for no mask")]] sim_mask(T bits, sim_site where = sim_here())
        : sim_mask(uint64_t{unsigned(bits)}, where) {
        lanes = unsigned(~bits) == 0 ? SIM_ACTIVE_LANES : lanes;
    }

    explicit sim_mask(sim_site where) : lanes(SIM_ACTIVE_LANES), site(where) {}
};

inline void __syncthreads(sim_site site = sim_here()) {
    sim_barrier(site);
}

inline int __syncthreads_count(int holds, sim_site site = sim_here()) {
    return sim_count(holds != 0, site);
}

inline int __syncthreads_or(int holds, sim_site site = sim_here()) {
    return sim_count(holds != 0, site) > 0;
}

inline int __syncthreads_and(int holds, sim_site site = sim_here()) {
    return sim_count(holds == 0, site) == 0;
}

/* One thread runs at a time, so only the compiler has to be held to the order. */
inline void __threadfence() {
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
}
#define __threadfence_block __threadfence
#define __threadfence_system __threadfence

/* ---- Shuffles ---- */

template <typename T> inline T sim_from_lane(T value, int source, sim_mask mask) {
    for (size_t done = 0; done < sizeof(T); done += sizeof(sim_parcel)) {
        const size_t left = sizeof(T) - done;
        const size_t bytes = left < sizeof(sim_parcel) ? left : sizeof(sim_parcel);
        sim_parcel parcel = {};
        __builtin_memcpy(&parcel, reinterpret_cast<char *>(&value) + done, bytes);
        parcel = sim_shuffle(parcel, source, mask.lanes, mask.site);
        __builtin_memcpy(reinterpret_cast<char *>(&value) + done, &parcel, bytes);
    }
    return value;
}

/* The first lane of the caller's group of `width`. */
inline int sim_group_start(int width, sim_mask mask) {
    if (width < 1 || width > warpSize || (width & (width - 1)) != 0) {
        sim_fault("the shuffle at %s:%d has the width %d, which is no power of two up to %d",
                  sim_file_name(mask.site), mask.site.line, width, warpSize);
    }
    return sim_lane() & -width;
}

template <typename T> inline T __shfl_sync(sim_mask mask, T value, int lane, int width = warpSize) {
    return sim_from_lane(value, sim_group_start(width, mask) + (lane & (width - 1)), mask);
}

/* Where a lane would read from beyond its group, it keeps its own value. NVIDIA's instruction looks
 * at five bits of a distance. */
inline int sim_distance(unsigned given) {
    return int(warpSize == 32 ? given % 32 : given < 64 ? given : 64);
}

template <typename T>
inline T __shfl_up_sync(sim_mask mask, T value, unsigned distance, int width = warpSize) {
    const int source = sim_lane() - sim_distance(distance);
    return sim_from_lane(value, source >= sim_group_start(width, mask) ? source : sim_lane(), mask);
}

template <typename T> inline T sim_from_later_lane(sim_mask mask, T value, int source, int width) {
    const bool is_inside = source < sim_group_start(width, mask) + width;
    return sim_from_lane(value, is_inside ? source : sim_lane(), mask);
}

template <typename T>
inline T __shfl_down_sync(sim_mask mask, T value, unsigned distance, int width = warpSize) {
    return sim_from_later_lane(mask, value, sim_lane() + sim_distance(distance), width);
}

template <typename T>
inline T __shfl_xor_sync(sim_mask mask, T value, int flipped, int width = warpSize) {
    return sim_from_later_lane(mask, value, sim_lane() ^ sim_distance(flipped), width);
}

#define SIM_WITHOUT_MASK(name)                                                                     \
    template <typename T>                                                                          \
    inline T name(T value, int which, int width = warpSize, sim_site site = sim_here()) {          \
        return name##_sync(sim_mask(site), value, which, width);                                   \
    }
SIM_WITHOUT_MASK(__shfl)
SIM_WITHOUT_MASK(__shfl_up)
SIM_WITHOUT_MASK(__shfl_down)
SIM_WITHOUT_MASK(__shfl_xor)
#undef SIM_WITHOUT_MASK

/* ---- Votes ---- */

inline sim_lane_bits __ballot_sync(sim_mask mask, int holds) {
    return sim_lane_bits(sim_ballot(holds != 0, mask.lanes, mask.site));
}

inline int __any_sync(sim_mask mask, int holds) {
    return __ballot_sync(mask, holds) != 0;
}

inline int __all_sync(sim_mask mask, int holds) {
    return __ballot_sync(mask, holds == 0) == 0;
}

inline unsigned long long __ballot(int holds, sim_site site = sim_here()) {
    return __ballot_sync(sim_mask(site), holds);
}

inline int __any(int holds, sim_site site = sim_here()) {
    return __any_sync(sim_mask(site), holds);
}

inline int __all(int holds, sim_site site = sim_here()) {
    return __all_sync(sim_mask(site), holds);
}

inline sim_lane_bits __activemask(sim_site site = sim_here()) {
    return __ballot_sync(sim_mask(site), 1);
}

inline void __syncwarp(sim_mask mask) {
    sim_gather({}, mask.lanes, mask.site);
}

inline void __syncwarp(sim_site site = sim_here()) {
    sim_gather({}, warpSize == 32 ? SIM_WHOLE_WAVE : SIM_ACTIVE_LANES, site);
}

inline unsigned __lane_id() {
    return sim_lane();
}

/* Calls visit(lane, value) for each lane that takes part, from the lowest. */
template <typename T, typename Visit>
inline void sim_each_lane(sim_mask mask, T value, Visit visit) {
    static_assert(sizeof(T) <= sizeof(sim_parcel), "too large for one exchange");
    sim_parcel own = {};
    __builtin_memcpy(&own, &value, sizeof(T));
    const sim_gathered all = sim_gather(own, mask.lanes, mask.site);
    for (uint64_t left = all.lanes; left != 0; left &= left - 1) {
        const int lane = __builtin_ctzll(left);
        __builtin_memcpy(static_cast<void *>(&value), &all.parcels[lane], sizeof(T));
        visit(lane, value);
    }
}

template <typename T> inline sim_lane_bits __match_any_sync(sim_mask mask, T value) {
    sim_lane_bits same = 0;
    sim_each_lane(mask, value, [&](int lane, T other) {
        same |= sim_lane_bits{__builtin_memcmp(&other, &value, sizeof(T)) == 0} << lane;
    });
    return same;
}

template <typename T, typename Join> inline T sim_join_lanes(sim_mask mask, T value, Join join) {
    bool is_first = true;
    sim_each_lane(mask, value, [&](int /*lane*/, T other) {
        value = is_first ? other : T(join(value, other));
        is_first = false;
    });
    return value;
}

#define SIM_REDUCE(name, joined)                                                                   \
    template <typename T> inline T __reduce_##name##_sync(sim_mask mask, T value) {                \
        return sim_join_lanes(mask, value, [](T a, T b) { return joined; });                       \
    }
SIM_REDUCE(add, (a + b))
SIM_REDUCE(min, (a < b ? a : b))
SIM_REDUCE(max, (a > b ? a : b))
SIM_REDUCE(and, (a & b))
SIM_REDUCE(or, (a | b))
SIM_REDUCE(xor, (a ^ b))
#undef SIM_REDUCE

/* NOLINTEND(bugprone-reserved-identifier) */
