/* CUB's and hipCUB's reductions of a warp and of a block. As in CUB, only the first thread gets the
 * result, and using the storage again needs a barrier. */
#pragma once

#include "kernels/dialect/standard.h"

#define CUB_VERSION 200800

namespace cub {

template <typename Key, typename Value> struct KeyValuePair {
    Key key;
    Value value;

    KeyValuePair() = default;
    KeyValuePair(Key its_key, Value its_value) : key(its_key), value(its_value) {}
};

#define SIM_JOIN(name, joined)                                                                     \
    struct name {                                                                                  \
        template <typename T> SIM_FUNCTION(T, operator(), (T a, T b) const, joined)                \
    };
SIM_JOIN(Sum, a + b)
SIM_JOIN(Max, b > a ? b : a)
SIM_JOIN(Min, b < a ? b : a)
SIM_JOIN(ArgMax, b.value > a.value || (a.value == b.value && b.key < a.key) ? b : a)
SIM_JOIN(ArgMin, b.value < a.value || (a.value == b.value && b.key < a.key) ? b : a)
#undef SIM_JOIN

template <typename T, int LANES = warpSize> struct WarpReduce {
    static_assert(LANES <= warpSize, "a logical warp is wider than a wave");
    struct TempStorage {};

    explicit WarpReduce(TempStorage & /*storage*/) {}

    template <typename Join>
    static T Reduce(T value, Join join, int valid = LANES, sim_site site = sim_here()) {
        const int first = (LANES & (LANES - 1)) == 0 ? sim_lane() & -LANES : 0;
        const sim_mask mask(SIM_WHOLE_WAVE >> (64 - LANES) << first, site);
        for (int distance = 1; distance < LANES; distance *= 2) {
            const bool has_partner = sim_lane() - first + distance < min(valid, LANES);
            const T other = sim_from_lane(value, sim_lane() + (has_partner ? distance : 0), mask);
            value = has_partner ? join(value, other) : value;
        }
        return value;
    }

    static T Sum(T value, int valid = LANES, sim_site site = sim_here()) {
        return Reduce(value, cub::Sum(), valid, site);
    }
};

/* All three give the results of the last. */
enum BlockReduceAlgorithm {
    BLOCK_REDUCE_RAKING_COMMUTATIVE_ONLY,
    BLOCK_REDUCE_RAKING,
    BLOCK_REDUCE_WARP_REDUCTIONS
};

template <typename T, int X, BlockReduceAlgorithm = BLOCK_REDUCE_WARP_REDUCTIONS, int Y = 1,
          int Z = 1>
class BlockReduce {
    static constexpr int THREADS = X * Y * Z;

  public:
    struct TempStorage {
        alignas(T) char waves[(THREADS + warpSize - 1) / warpSize * sizeof(T)];
    };

    BlockReduce() : BlockReduce(own_storage()) {}
    explicit BlockReduce(TempStorage &storage) : waves(reinterpret_cast<T *>(&storage)) {}

    template <typename Join>
    SIM_FOR_CALLER T Reduce(T value, Join join, int valid = THREADS, sim_site site = sim_here()) {
        const int wave = int(sim_thread_rank()) / warpSize;
        valid = min(valid, THREADS);
        value = WarpReduce<T>::Reduce(value, join, valid - wave * warpSize, site);
        if (sim_lane() == 0) {
            waves[wave] = value;
        }
        sim_barrier(site);
        for (int other = 1; sim_thread_rank() == 0 && other * warpSize < valid; other++) {
            const T partial = waves[other];
            value = join(value, partial);
        }
        return value;
    }

    template <int COUNT, typename Join>
    SIM_FOR_CALLER T Reduce(T (&values)[COUNT], Join join, sim_site site = sim_here()) {
        T value = values[0];
        for (int i = 1; i < COUNT; i++) {
            value = join(value, values[i]);
        }
        return Reduce(value, join, THREADS, site);
    }

    SIM_FOR_CALLER T Sum(T value, int valid = THREADS, sim_site site = sim_here()) {
        return Reduce(value, cub::Sum(), valid, site);
    }

    template <int COUNT> SIM_FOR_CALLER T Sum(T (&values)[COUNT], sim_site site = sim_here()) {
        return Reduce(values, cub::Sum(), site);
    }

  private:
    T *waves;

    static TempStorage &own_storage() {
        static auto &storage = sim_shared<TempStorage>("BlockReduce's own storage");
        return storage;
    }
};

} // namespace cub

namespace hipcub = cub;
