/* Lets HIP 5's headers for its NVIDIA platform compile with CUDA 12 and 13. It is included by
 * force before every source of that build.
 *
 * Those headers wrap all of CUDA's API in inline functions, some of it since removed or changed.
 * rowcert calls none of these, and a call would fail as not supported.
 */
#pragma once

#include <cuda.h>
#include <cuda_fp16.h>
#include <cuda_runtime.h>
#include <hip/hip_version.h>

#if HIP_VERSION_MAJOR < 6 && CUDART_VERSION >= 12000
template <typename T, int dimensions, cudaTextureReadMode mode> struct texture;
#define cudaBindTexture(...) cudaErrorNotSupported
#define cudaBindTexture2D(...) cudaErrorNotSupported
#define cudaBindTextureToArray(...) cudaErrorNotSupported
#define cudaGetTextureAlignmentOffset(...) cudaErrorNotSupported
#define cudaUnbindTexture(...) cudaErrorNotSupported
#endif

#if HIP_VERSION_MAJOR < 6 && CUDART_VERSION >= 13000
#undef cuCtxCreate
#define cuCtxCreate(...) CUDA_ERROR_NOT_SUPPORTED
#define cudaGraphAddDependencies(...) cudaErrorNotSupported
#define cudaGraphGetEdges(...) cudaErrorNotSupported
#define cudaGraphNodeGetDependencies(...) cudaErrorNotSupported
#define cudaGraphNodeGetDependentNodes(...) cudaErrorNotSupported
#define cudaGraphRemoveDependencies(...) cudaErrorNotSupported
#define cudaLaunchCooperativeKernelMultiDevice(...) cudaErrorNotSupported
#define cudaMemAdvise(...) cudaErrorNotSupported
#define cudaMemPrefetchAsync(...) cudaErrorNotSupported
#define cudaStreamGetCaptureInfo_v2(...) cudaErrorNotSupported
#define cudaStreamUpdateCaptureDependencies(...) cudaErrorNotSupported
#define cudaDevAttrCooperativeMultiDeviceLaunch cudaDevAttrMax

/* Device properties that are gone read as 0. */
struct hip_on_nvidia_properties : cudaDeviceProp {
    int clockRate = 0, memoryClockRate = 0, computeMode = 0;
    int cooperativeMultiDeviceLaunch = 0, kernelExecTimeoutEnabled = 0;
};
#define cudaDeviceProp hip_on_nvidia_properties
#endif
