/* The keywords and built-in variables of CUDA and HIP, and what `rowcert compile` turns kernels and
 * __shared__ declarations into (harness/compile/rewrite.h). */
#pragma once

#include "kernels/dialect/calls.h"

#include <new>
#include <type_traits>

/* NOLINTBEGIN(bugprone-reserved-identifier): these are the dialect's names. */
/* A kernel is known by its address, so there must be one copy of it. */
#if defined(__clang__)
#define __global__ __attribute__((noinline)) __global__
struct sim_built_by_clang;
#else
#define __global__ __attribute__((noinline, noclone)) __global__
#endif
#define __device__
#define __host__
#define __constant__
#define __managed__
#define __grid_constant__
#define __forceinline__ inline
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __builtin_align__(bytes) __align__(bytes)
#define __maxnreg__(count)
#if !defined(__clang__)
#define __builtin_assume(condition) ((void)0)
#endif
/* NOLINTEND(bugprone-reserved-identifier) */

/* What touches memory for a kernel is inlined, so that a finding can name the caller's line. */
#define SIM_FOR_CALLER __attribute__((always_inline)) inline

/* A call that the compiler has to emit is an error, while code that nothing uses may hold one. */
#define SIM_REFUSED(what) __attribute__((error("the CPU executor cannot run " what)))
SIM_REFUSED("inline PTX or other assembly") void sim_inline_assembly();

/* The executor changes them only between two turns of a thread. */
extern const dim3 threadIdx, blockIdx, blockDim, gridDim;
constexpr int warpSize = ROWCERT_WAVE_SIZE;

inline unsigned sim_thread_rank() {
    return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
}

template <typename... Others> constexpr int sim_launch_bound(long threads, Others... /*unused*/) {
    return int(threads);
}

/* Each thread has a copy of the arguments. */
template <typename Body> SIM_FOR_CALLER void sim_kernel(int most_threads, const Body &body) {
    static_assert(sizeof(Body) <= SIM_ARGUMENT_BYTES, "a kernel's arguments are too large");
    new (sim_prepare([](void *kept) { Body{*static_cast<Body *>(kept)}(); }, most_threads))
        Body(body);
}

template <typename T> T &sim_shared(const char *name) {
    return *static_cast<T *>(sim_shared_place(name, sizeof(T)));
}

template <typename T> auto &sim_extern_shared(const char * /*name*/) {
    return *static_cast<std::remove_extent_t<T>(*)[]>(sim_dynamic_place());
}
