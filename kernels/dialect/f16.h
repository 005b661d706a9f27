/* cuda_fp16.h and hip/hip_fp16.h. A program that includes neither may have a `half` of its own. */
#pragma once

#include "kernels/dialect/halves.h"

/* NOLINTBEGIN(bugprone-reserved-identifier): these are the dialect's names. */
using __half = sim_half<sim_f16>;
using __half2 = sim_half2<sim_f16>;
using __half_raw = sim_raw<sim_f16>;
using __nv_half = __half;
using __nv_half2 = __half2;
using half = __half;
using half2 = __half2;

SIM_HALF_FUNCTIONS(__half, half)

#define CUDART_INF_FP16 __ushort_as_half(0x7c00)
#define CUDART_MAX_NORMAL_FP16 __ushort_as_half(0x7bff)
#define CUDART_ONE_FP16 __ushort_as_half(0x3c00)
#define CUDART_ZERO_FP16 __ushort_as_half(0)
/* NOLINTEND(bugprone-reserved-identifier) */
