/* All that CUDA and HIP share, and that their compilers know without a header. */
#pragma once

#include "kernels/dialect/atomics.h"
#include "kernels/dialect/fast_math.h"
#include "kernels/dialect/lanes.h"
#include "kernels/dialect/vectors.h"

#include <assert.h>
#include <float.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <utility>

struct sim_properties {
    char name[256] = "CPU executor";
    char gcnArchName[256] = "gfx942";
    int major = ::warpSize == 32 ? 8 : 9;
    int minor = ::warpSize == 32 ? 0 : 4;
    int multiProcessorCount = ::warpSize == 32 ? 132 : 304;
    int warpSize = ::warpSize;
    int maxThreadsPerBlock = 1024;
    int maxThreadsPerMultiProcessor = 2048;
    int maxThreadsDim[3] = {1024, 1024, 64};
    int maxGridSize[3] = {INT_MAX, 65535, 65535};
    int cooperativeLaunch = 0;
    size_t totalGlobalMem = size_t{1} << 30;
    size_t sharedMemPerBlock = sim_shared_limit(::warpSize, false);
    size_t sharedMemPerBlockOptin = sim_shared_limit(::warpSize, true);
    size_t sharedMemPerMultiprocessor = sim_shared_limit(::warpSize, true);
};

/* An attribute is its own answer. */
struct sim_attribute {
    int value;
};

#define SIM_ATTRIBUTE(cuda_name, hip_name, field)                                                  \
    constexpr sim_attribute cudaDevAttr##cuda_name = {int(sim_properties().field)};                \
    constexpr sim_attribute hipDeviceAttribute##hip_name = cudaDevAttr##cuda_name;
SIM_ATTRIBUTE(ComputeCapabilityMajor, ComputeCapabilityMajor, major)
SIM_ATTRIBUTE(ComputeCapabilityMinor, ComputeCapabilityMinor, minor)
SIM_ATTRIBUTE(MultiProcessorCount, MultiprocessorCount, multiProcessorCount)
SIM_ATTRIBUTE(WarpSize, WarpSize, warpSize)
SIM_ATTRIBUTE(MaxThreadsPerBlock, MaxThreadsPerBlock, maxThreadsPerBlock)
SIM_ATTRIBUTE(MaxThreadsPerMultiProcessor, MaxThreadsPerMultiProcessor, maxThreadsPerMultiProcessor)
SIM_ATTRIBUTE(MaxGridDimX, MaxGridDimX, maxGridSize[0])
SIM_ATTRIBUTE(MaxGridDimY, MaxGridDimY, maxGridSize[1])
SIM_ATTRIBUTE(CooperativeLaunch, CooperativeLaunch, cooperativeLaunch)
SIM_ATTRIBUTE(MaxSharedMemoryPerBlock, MaxSharedMemoryPerBlock, sharedMemPerBlock)
SIM_ATTRIBUTE(MaxSharedMemoryPerBlockOptin, SharedMemPerBlockOptin, sharedMemPerBlockOptin)
SIM_ATTRIBUTE(MaxSharedMemoryPerMultiprocessor, MaxSharedMemoryPerMultiprocessor,
              sharedMemPerMultiprocessor)
#undef SIM_ATTRIBUTE
