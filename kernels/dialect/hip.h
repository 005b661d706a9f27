/* hip/hip_runtime.h. From here on, a source is read as hipcc reads it for an AMD card. */
#pragma once

#include "kernels/dialect/runtime.h"

/* NOLINTBEGIN(bugprone-reserved-identifier): these are the dialect's names. */
#undef __CUDACC__
#undef __NVCC__
#undef __CUDA_ARCH__
#define __HIPCC__ 1
#define __HIP__ 1
#define __HIP_DEVICE_COMPILE__ 1
#if !defined(__HIP_PLATFORM_AMD__)
#define __HIP_PLATFORM_AMD__ 1
#endif
#if ROWCERT_WAVE_SIZE == 64
#define __GFX9__ 1
#endif
#define __AMDGCN_WAVEFRONT_SIZE ROWCERT_WAVE_SIZE
#define __AMDGCN_WAVEFRONT_SIZE__ ROWCERT_WAVE_SIZE
#define HIP_VERSION_MAJOR 6
#define HIP_VERSION_MINOR 2
#define HIP_VERSION 60200000

#define API(name) hip##name
#include "kernels/dialect/host_calls.h"
#undef API

using hipDeviceProp_t = sim_properties;
constexpr hipError_t hipErrorOutOfMemory = hipErrorMemoryAllocation;

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments make up a declaration or a call. */
#define hipLaunchKernelGGL(kernel, grid, block, shared_bytes, stream, ...)                         \
    (kernel(__VA_ARGS__), sim_start(grid, block, shared_bytes, stream))
#define HIP_KERNEL_NAME(...) __VA_ARGS__
#define HIP_SYMBOL(symbol) symbol
#define HIP_DYNAMIC_SHARED(type, name) extern __shared__ type name[];
/* NOLINTEND(bugprone-macro-parentheses) */

#define hipThreadIdx_x threadIdx.x
#define hipThreadIdx_y threadIdx.y
#define hipThreadIdx_z threadIdx.z
#define hipBlockIdx_x blockIdx.x
#define hipBlockIdx_y blockIdx.y
#define hipBlockIdx_z blockIdx.z
#define hipBlockDim_x blockDim.x
#define hipBlockDim_y blockDim.y
#define hipBlockDim_z blockDim.z
#define hipGridDim_x gridDim.x
#define hipGridDim_y gridDim.y
#define hipGridDim_z gridDim.z

#define HIP_INF_F CUDART_INF_F
#define __builtin_amdgcn_exp2f sim_exp2f
#define __builtin_amdgcn_rcpf __frcp_rn
#define __builtin_amdgcn_wave_barrier() __syncwarp(sim_mask(sim_here()))
#define __builtin_amdgcn_readfirstlane(value) __shfl(value, __ffsll(__ballot(1)) - 1)
/* NOLINTEND(bugprone-reserved-identifier) */
