/* cooperative_groups.h: blocks, tiles of a wave, and their reductions. */
#pragma once

#include "kernels/dialect/runtime.h"

namespace cooperative_groups {

struct thread_block {
    static void sync(sim_site site = sim_here()) {
        sim_barrier(site);
    }
    SIM_FUNCTION(static unsigned, thread_rank, (), sim_thread_rank())
    SIM_FUNCTION(static unsigned, size, (), (blockDim.x * blockDim.y * blockDim.z))
    SIM_FUNCTION(static unsigned, num_threads, (), size())
    SIM_FUNCTION(static dim3, group_index, (), blockIdx)
    SIM_FUNCTION(static dim3, thread_index, (), threadIdx)
    SIM_FUNCTION(static dim3, group_dim, (), blockDim)
    SIM_FUNCTION(static dim3, dim_threads, (), blockDim)
};

struct grid_group {
    static void sync(sim_site site = sim_here()) {
        sim_cannot_run("a barrier for the whole grid", site);
    }
    SIM_FUNCTION(static uint64_t, block_rank, (),
                 blockIdx.x + gridDim.x * (blockIdx.y + uint64_t{gridDim.y} * blockIdx.z))
    SIM_FUNCTION(static uint64_t, num_blocks, (), (uint64_t{gridDim.x} * gridDim.y * gridDim.z))
    SIM_FUNCTION(static uint64_t, thread_rank, (),
                 block_rank() * thread_block::size() + sim_thread_rank())
    SIM_FUNCTION(static uint64_t, size, (), num_blocks() * thread_block::size())
    SIM_FUNCTION(static uint64_t, num_threads, (), size())
};

/* Any lanes of one wave, ranked from the lowest. */
struct coalesced_group {
    sim_lane_bits lanes;

    SIM_FUNCTION(sim_mask, at, (sim_site site) const, sim_mask(lanes, site))
    SIM_FUNCTION(unsigned, size, () const, __popcll(lanes))
    SIM_FUNCTION(unsigned, num_threads, () const, size())
    SIM_FUNCTION(unsigned, thread_rank, () const, __popcll(lanes &((1ULL << sim_lane()) - 1)))
    SIM_FUNCTION(void, sync, (sim_site site = sim_here()) const, __syncwarp(at(site)))
    SIM_FUNCTION(int, any, (int holds, sim_site site = sim_here()) const,
                 __any_sync(at(site), holds))
    SIM_FUNCTION(int, all, (int holds, sim_site site = sim_here()) const,
                 __all_sync(at(site), holds))

    sim_lane_bits ballot(int holds, sim_site site = sim_here()) const {
        sim_lane_bits votes = 0;
        int rank = 0;
        sim_each_lane(at(site), holds != 0,
                      [&](int /*lane*/, bool vote) { votes |= sim_lane_bits{vote} << rank++; });
        return votes;
    }

    template <typename T> T shfl(T value, unsigned rank, sim_site site = sim_here()) const {
        uint64_t left = lanes;
        for (rank %= size(); rank > 0; rank--) {
            left &= left - 1;
        }
        return sim_from_lane(value, __builtin_ctzll(left), at(site));
    }

    template <typename T> T shfl_down(T value, unsigned by, sim_site site = sim_here()) const {
        return shfl(value, thread_rank() + (thread_rank() + by < size() ? by : 0), site);
    }

    template <typename T> T shfl_up(T value, unsigned by, sim_site site = sim_here()) const {
        return shfl(value, thread_rank() - (by <= thread_rank() ? by : 0), site);
    }
};

template <unsigned SIZE, typename Parent = void> struct thread_block_tile : coalesced_group {
    static_assert(SIZE <= warpSize, "the CPU executor cannot run a tile that is wider than a wave");
    unsigned parent_size;

    explicit thread_block_tile(unsigned parent_threads) : parent_size(parent_threads) {
        lanes = sim_lane_bits(SIM_WHOLE_WAVE >> (64 - SIZE) << (sim_lane() & -SIZE));
    }
    template <typename Other>
    thread_block_tile(thread_block_tile<SIZE, Other> other)
        : thread_block_tile(other.parent_size) {}

    static constexpr unsigned size() {
        return SIZE;
    }
    static constexpr unsigned num_threads() {
        return SIZE;
    }
    SIM_FUNCTION(unsigned, meta_group_size, () const, (parent_size + SIZE - 1) / SIZE)
    SIM_FUNCTION(unsigned, meta_group_rank, () const, sim_thread_rank() % parent_size / SIZE)

    template <typename T> T shfl_xor(T value, unsigned flipped, sim_site site = sim_here()) const {
        return __shfl_xor_sync(at(site), value, flipped, SIZE);
    }
};

SIM_FUNCTION(thread_block, this_thread_block, (), {})
SIM_FUNCTION(grid_group, this_grid, (), {})
SIM_FUNCTION(coalesced_group, coalesced_threads, (sim_site site = sim_here()), {__activemask(site)})

template <unsigned SIZE, typename Parent>
thread_block_tile<SIZE, Parent> tiled_partition(const Parent &parent) {
    return thread_block_tile<SIZE, Parent>(parent.size());
}

template <typename Group> void sync(const Group &group, sim_site site = sim_here()) {
    group.sync(site);
}

/* Every lane gets the result: by a butterfly in a tile, as on a card. */
template <unsigned SIZE, typename Parent, typename T, typename Join>
T reduce(const thread_block_tile<SIZE, Parent> &tile, T value, Join join,
         sim_site site = sim_here()) {
    for (unsigned flipped = SIZE / 2; flipped > 0; flipped /= 2) {
        value = join(value, tile.shfl_xor(value, flipped, site));
    }
    return value;
}

template <typename T, typename Join>
T reduce(const coalesced_group &group, T value, Join join, sim_site site = sim_here()) {
    return sim_join_lanes(group.at(site), value, join);
}

#define SIM_JOIN(name, joined)                                                                     \
    template <typename T> struct name { SIM_FUNCTION(T, operator(), (T a, T b) const, joined) };
SIM_JOIN(plus, a + b)
SIM_JOIN(less, b < a ? b : a)
SIM_JOIN(greater, a < b ? b : a)
SIM_JOIN(bit_and, (a & b))
SIM_JOIN(bit_or, a | b)
SIM_JOIN(bit_xor, a ^ b)
#undef SIM_JOIN

} // namespace cooperative_groups
