/* cuda_runtime.h. A source is read once, as nvcc reads it for an A100. */
#pragma once

#include "kernels/dialect/runtime.h"

/* NOLINTBEGIN(bugprone-reserved-identifier): these are the dialect's names. */
#if !defined(__HIPCC__)
#define __CUDACC__ 1
#define __NVCC__ 1
#define __CUDACC_VER_MAJOR__ 12
#define __CUDACC_VER_MINOR__ 0
#if !defined(__CUDA_ARCH__)
#define __CUDA_ARCH__ 800
#endif
#endif
#define CUDA_VERSION 12000
#define CUDART_VERSION 12000

/* A source may include a toolkit's headers for cuBLAS or the like. These keep those from bringing
 * in the toolkit's own run time. */
#define __CUDA_RUNTIME_H__
#define __CUDA_RUNTIME_API_H__
#define __DRIVER_TYPES_H__
#define __HOST_DEFINES_H__
#define __VECTOR_TYPES_H__
#define __CUDA_FP16_H__
#define __CUDA_BF16_H__
#define __device_builtin__
#define CUDARTAPI
/* NOLINTEND(bugprone-reserved-identifier) */

#define API(name) cuda##name
#include "kernels/dialect/host_calls.h"
#undef API

using cudaDeviceProp = sim_properties;

template <typename... Parameters, size_t... AT>
void sim_call_with(void (*kernel)(Parameters...), void **arguments, std::index_sequence<AT...>) {
    kernel(*static_cast<Parameters *>(arguments[AT])...);
}

template <typename... Parameters>
cudaError_t cudaLaunchKernel(void (*kernel)(Parameters...), dim3 grid, dim3 block, void **arguments,
                             size_t shared_bytes = 0, cudaStream_t stream = nullptr) {
    sim_call_with(kernel, arguments, std::index_sequence_for<Parameters...>());
    sim_start(grid, block, shared_bytes, stream);
    return cudaPeekAtLastError();
}

inline cudaError_t cudaLaunchKernel(const void * /*kernel*/, dim3, dim3, void **, size_t = 0,
                                    cudaStream_t = nullptr, sim_site site = sim_here()) {
    return cudaError_t(sim_cannot_run("cudaLaunchKernel on a kernel cast to void *", site));
}

enum cudaLaunchAttributeID { cudaLaunchAttributeProgrammaticStreamSerialization = 6 };

struct cudaLaunchAttribute {
    cudaLaunchAttributeID id;
    union {
        int programmaticStreamSerializationAllowed;
    } val;
};

struct cudaLaunchConfig_t {
    dim3 gridDim, blockDim;
    size_t dynamicSmemBytes;
    cudaStream_t stream;
    cudaLaunchAttribute *attrs;
    unsigned numAttrs;
};

template <typename... Parameters, typename... Arguments>
cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t *how, void (*kernel)(Parameters...),
                               Arguments &&...arguments) {
    kernel(std::forward<Arguments>(arguments)...);
    sim_start(how->gridDim, how->blockDim, how->dynamicSmemBytes, how->stream);
    return cudaPeekAtLastError();
}

/* Kernels never overlap. */
inline void cudaGridDependencySynchronize() {}
inline void cudaTriggerProgrammaticLaunchCompletion() {}
