/* How the threads that share a row talk: lanes of one warp, or the warps of a cluster of blocks. */
#pragma once

#include "kernels/tuned/vector.cuh"

#include <limits.h>

namespace tuned {

/* Combines a value over each aligned group of `lanes` lanes, a power of two. The whole wave calls
 * it, and every lane gets its group's result. */
template <typename Value, typename Combine>
__device__ Value across_lanes(Value value, int lanes, Combine combine) {
    UNROLLED
    for (int offset = 1; offset < WARP; offset *= 2) {
        if (offset < lanes) {
            value = combine(value, from_partner(value, offset));
        }
    }
    return value;
}

inline __device__ float max_across(float value, int lanes) {
    return across_lanes(value, lanes, [](float a, float b) { return fmaxf(a, b); });
}

inline __device__ float sum_across(float value, int lanes) {
    return across_lanes(value, lanes, [](float a, float b) { return a + b; });
}

template <typename Key> __device__ Key best_across(Key key, int lanes) {
    return across_lanes(key, lanes, [](Key a, Key b) { return most(a, b); });
}

/* No value is NaN. One instruction does it, for integers only. */
inline __device__ float max_across_warp(float value) {
#if TUNED_PTX
    const auto flip_negative = [](int bits) { return bits ^ (bits >> 31 & INT_MAX); };
    return __int_as_float(
        flip_negative(__reduce_max_sync(~0U, flip_negative(__float_as_int(value)))));
#else
    return max_across(value, WARP);
#endif
}

inline __device__ uint64_t best_across_warp(uint64_t key) {
#if TUNED_PTX
    const unsigned high = __reduce_max_sync(~0U, unsigned(key >> 32));
    return uint64_t(high) << 32 | __reduce_max_sync(~0U, key >> 32 == high ? unsigned(key) : 0);
#else
    return best_across(key, WARP);
#endif
}

/* A thread's place when each row goes to a group of 2^lane_bits lanes. */
struct lane_group {
    int lanes, lane;
    int index, per_block; /* of the groups in a block */

    __device__ explicit lane_group(int lane_bits)
        : lanes(1 << lane_bits), lane(int(threadIdx.x) & (lanes - 1)),
          index(int(threadIdx.x) >> lane_bits), per_block(int(blockDim.x) >> lane_bits) {}
};

constexpr int MOST_BLOCKS = 16; /* in a cluster */

/* In each block's shared memory: eight bytes from every warp of the cluster. */
struct mailbox {
    uint64_t letters[(TUNED_CLUSTERS ? MOST_BLOCKS : 1) * MAX_THREADS / WARP];
    uint64_t barrier;
};

/* One exchange among all warps of a cluster, which on most cards is one block. Each warp stores its
 * letter straight into the blocks that want it, where a transaction barrier counts the bytes. That
 * is one trip through the cluster's network, where writing, synchronising and then reading would be
 * three. A block that receives stays until it has every letter, so no store finds its target gone.
 */
struct cluster_team {
    mailbox &box;
#if TUNED_CLUSTERS
    int blocks = int(__clusterSizeInBlocks()), block = int(__clusterRelativeBlockRank());
    int64_t row = __clusterIdx().x;
#else
    int blocks = 1, block = 0;
    int64_t row = blockIdx.x;
#endif
    int warps = blocks * int(blockDim.x / WARP);
    int warp = block * int(blockDim.x / WARP) + int(threadIdx.x / WARP);
    int lane = int(threadIdx.x % WARP);
    int thread = warp * WARP + lane;

    /* Every thread makes it before it touches global memory: a cluster waits here for the launch
     * before it to end. */
    __device__ explicit cluster_team(mailbox &shared) : box(shared) {
#if TUNED_CLUSTERS
        if (blocks > 1) {
            if (threadIdx.x == 0) {
                asm volatile("mbarrier.init.shared::cta.b64 [%0], 1;\n"
                             "fence.mbarrier_init.release.cluster;" ::"r"(address(&box.barrier))
                             : "memory");
            }
            __syncwarp();
            __cluster_barrier_arrive_relaxed();
            asm volatile("griddepcontrol.wait;" ::: "memory");
        }
#endif
    }

    /* Every thread calls it, with its warp's letter. On return, the first `receivers` blocks have
     * box.letters[0..warps). */
    __device__ void exchange(uint64_t letter, [[maybe_unused]] int receivers) const {
#if TUNED_CLUSTERS
        if (blocks > 1) {
            send(letter, receivers);
            while (block < receivers && !delivered()) {
            }
            return;
        }
#endif
        if (lane == 0) {
            box.letters[warp] = letter;
        }
        __syncthreads();
    }

#if TUNED_CLUSTERS
  private:
    static __device__ unsigned address(const void *shared) {
        return unsigned(__cvta_generic_to_shared(shared));
    }

    static __device__ unsigned address_in(int other_block, const void *shared) {
        unsigned mapped;
        asm("mapa.shared::cluster.u32 %0, %1, %2;"
            : "=r"(mapped)
            : "r"(address(shared)), "r"(other_block));
        return mapped;
    }

    __device__ bool delivered() const {
        unsigned done;
        asm volatile("{\n.reg .pred p;\n"
                     "mbarrier.try_wait.parity.acquire.cluster.shared::cta.b64 p, [%1], 0;\n"
                     "selp.u32 %0, 1, 0, p;\n}"
                     : "=r"(done)
                     : "r"(address(&box.barrier))
                     : "memory");
        return done != 0;
    }

    __device__ void send(uint64_t letter, int receivers) const {
        __cluster_barrier_wait();
        if (threadIdx.x == 0 && block < receivers) {
            asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(
                             address(&box.barrier)),
                         "r"(warps * int(sizeof letter))
                         : "memory");
        }
        if (lane < receivers) {
            asm volatile(
                "st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.b64 [%0], %1, [%2];" ::
                    "r"(address_in(lane, &box.letters[warp])),
                "l"(letter), "r"(address_in(lane, &box.barrier))
                : "memory");
        }
    }
#endif
};

} // namespace tuned
