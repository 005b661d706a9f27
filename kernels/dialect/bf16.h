/* cuda_bf16.h, hip/hip_bf16.h and hip/hip_bfloat16.h. */
#pragma once

#include "kernels/dialect/f16.h"

/* NOLINTBEGIN(bugprone-reserved-identifier): these are the dialect's names. */
using __nv_bfloat16 = sim_half<sim_bf16>;
using __nv_bfloat162 = sim_half2<sim_bf16>;
using __nv_bfloat16_raw = sim_raw<sim_bf16>;
using nv_bfloat16 = __nv_bfloat16;
using nv_bfloat162 = __nv_bfloat162;
using __hip_bfloat16 = __nv_bfloat16;
using __hip_bfloat162 = __nv_bfloat162;
using __hip_bfloat16_raw = __nv_bfloat16_raw;
using hip_bfloat16 = __nv_bfloat16;

SIM_HALF_FUNCTIONS(__nv_bfloat16, bfloat16)

#define CUDART_INF_BF16 __ushort_as_bfloat16(0x7f80)
#define CUDART_MAX_NORMAL_BF16 __ushort_as_bfloat16(0x7f7f)
#define CUDART_ONE_BF16 __ushort_as_bfloat16(0x3f80)
#define CUDART_ZERO_BF16 __ushort_as_bfloat16(0)
/* NOLINTEND(bugprone-reserved-identifier) */
