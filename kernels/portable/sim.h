/* portable/device.h on the CPU executor. */
#pragma once

#include "kernels/sim/executor.h"
#include "kernels/sim/half.h"

#include <math.h>

/* NOLINTBEGIN(bugprone-reserved-identifier): these are CUDA's names. */
#define __global__
#define __device__
#define __host__
#define __launch_bounds__(...)
#define __syncthreads() sim_stop(SIM_BARRIER, sim_site{__FILE__, __LINE__})
/* NOLINTEND(bugprone-reserved-identifier) */

/* One block runs at a time, so a static array serves, and ASan guards its ends. */
/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments make up a declaration. */
#define SHARED(type, name, count)                                                                  \
    static type name[count];                                                                       \
    static uint64_t name##_owner;                                                                  \
    sim_use_shared(name##_owner, name, sizeof name)
/* NOLINTEND(bugprone-macro-parentheses) */

template <typename... Parameters, typename... Arguments>
const char *launch(void (*kernel)(Parameters...), dim3 grid, dim3 block, Arguments... arguments) {
    auto body = [&] { kernel(arguments...); };
    return sim_launch(
        grid, block, [](void *closure) { (*static_cast<decltype(body) *>(closure))(); }, &body);
}

inline int wave_size() {
    return sim_wave_size;
}

inline int lane_index() {
    return sim_running->lane;
}

inline int wave_index() {
    return sim_running->wave;
}

template <typename V> SIM_INLINE V shuffle(V value, int lane, sim_site site = sim_here()) {
    static_assert(sizeof(V) <= sizeof(sim_parcel), "too large for one shuffle");
    memcpy(&sim_parcels[lane_index()], &value, sizeof(V));
    sim_stop(SIM_SHUFFLE, site);
    memcpy(static_cast<void *>(&value), &sim_received[lane & (wave_size() - 1)], sizeof(V));
    return value;
}

template <typename V> SIM_INLINE V shuffle_xor(V value, int mask, sim_site site = sim_here()) {
    return shuffle(value, lane_index() ^ mask, site);
}

template <typename V> SIM_INLINE V shuffle_down(V value, int distance, sim_site site = sim_here()) {
    const int lane = lane_index() + distance;
    return shuffle(value, lane < wave_size() ? lane : lane_index(), site);
}

/* A CPU would forgive what a GPU does not. */
template <typename V> inline void check_alignment(const void *address, const char *access) {
    if (reinterpret_cast<uintptr_t>(address) % alignof(V) != 0) {
        sim_fault("misaligned address in a %s of %zu bytes", access, sizeof(V));
    }
}

template <typename V> inline V load_aligned(const void *from) {
    check_alignment<V>(from, "load");
    V value;
    memcpy(static_cast<void *>(&value), from, sizeof(V));
    return value;
}

template <typename V> inline void store_aligned(V *to, V value) {
    check_alignment<V>(to, "store");
    memcpy(static_cast<void *>(to), &value, sizeof(V));
}
