/* How the threads that share a row talk: lanes of one warp, or the warps of a cluster of blocks. */
#pragma once

#include "kernels/tuned/vector.cuh"

#include <limits.h>

namespace tuned {

/* Combines a value over each aligned group of `lanes` lanes, a power of two. The whole warp calls
 * it, and every lane gets its group's result. */
template <typename Value, typename Combine>
__device__ Value across_lanes(Value value, int lanes, Combine combine) {
#pragma unroll
    for (int offset = 1; offset < WARP; offset *= 2) {
        if (offset >= lanes) {
            break;
        }
        value = combine(value, __shfl_xor_sync(~0U, value, offset));
    }
    return value;
}

inline __device__ float max_across(float value, int lanes) {
    return across_lanes(value, lanes, [](float a, float b) { return fmaxf(a, b); });
}

#if TUNED_DEVICE_PASS
/* Of a whole warp, in one instruction, which takes integers only. No value is NaN. */
inline __device__ float max_across_warp(float value) {
    const auto flip_negative = [](int bits) { return bits ^ (bits >> 31 & INT_MAX); };
    return __int_as_float(
        flip_negative(__reduce_max_sync(~0U, flip_negative(__float_as_int(value)))));
}
#endif

inline __device__ float sum_across(float value, int lanes) {
    return across_lanes(value, lanes, [](float a, float b) { return a + b; });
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
constexpr int MOST_WARPS = MOST_BLOCKS * 32;

#if TUNED_DEVICE_PASS

/* In each block's shared memory: eight bytes from every warp of the cluster. */
struct mailbox {
    uint64_t letters[MOST_WARPS];
    uint64_t barrier;
};

/* One exchange among all warps of a cluster. Each warp stores its letter straight into the blocks
 * that want it, where a transaction barrier counts the bytes. That is one trip through the
 * cluster's network, where writing, synchronising and then reading would be three. A block that
 * receives stays until it has every letter, so no store finds its target gone. */
struct cluster_team {
    mailbox &box;
    int blocks, block;
    int warps, warp; /* of the cluster */
    int lane;

    __device__ explicit cluster_team(mailbox &shared)
        : box(shared), blocks(int(__clusterSizeInBlocks())),
          block(int(__clusterRelativeBlockRank())), warps(blocks * int(blockDim.x / WARP)),
          warp(block * int(blockDim.x / WARP) + int(threadIdx.x / WARP)),
          lane(int(threadIdx.x % WARP)) {}

    __device__ int64_t row() const {
        return blockIdx.x >> (__ffs(blocks) - 1); /* a power of two */
    }
    __device__ int thread() const {
        return warp * WARP + lane;
    }

    /* Every thread calls it before it touches global memory: a cluster waits here for the launch
     * before it to end. */
    __device__ void open() const {
        if (blocks == 1) {
            return;
        }
        if (threadIdx.x == 0) {
            asm volatile("mbarrier.init.shared::cta.b64 [%0], 1;\n"
                         "fence.mbarrier_init.release.cluster;" ::"r"(address(&box.barrier))
                         : "memory");
        }
        __syncwarp();
        __cluster_barrier_arrive_relaxed();
        asm volatile("griddepcontrol.wait;" ::: "memory");
    }

    /* Every thread calls it, with its warp's letter. On return, the first `receivers` blocks have
     * box.letters[0..warps). */
    __device__ void exchange(uint64_t letter, int receivers) const {
        if (blocks == 1) {
            if (lane == 0) {
                box.letters[warp] = letter;
            }
            __syncthreads();
            return;
        }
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
        while (block < receivers && !delivered()) {
        }
    }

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
};

#endif

} // namespace tuned
