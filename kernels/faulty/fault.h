/* Kernels that are wrong on purpose, to show what the suite catches. Do not port these.
 *
 * Each source file holds one sound skeleton with a run-time switch, and a table of the faults that
 * the switch turns on, one at a time. With the switch at 0 the skeleton is the faults' control.
 */
#pragma once

#include "kernels/module/registry.h"
#include "kernels/parts/online.h"
#include "kernels/parts/shape.h"

#include <initializer_list>

/* The formats in which a fault can show. */
enum : unsigned {
    IN_BF16 = 1,
    IN_F16 = 2,
    IN_F32 = 4,
    IN_F64 = 8,
    IN_16_BITS = IN_BF16 | IN_F16,
    IN_F32_RANGE = IN_BF16 | IN_F32,
    IN_ALL = IN_16_BITS | IN_F32
};

struct fault_entry {
    int fault;
    const char *name; /* "NN-short-name", where NN is the kind of fault */
    unsigned formats = IN_ALL;
};

using faulty_launch = const char *(*)(const rowcert_call &call, int fault);

struct skeleton {
    const char *op;
    const char *name;
    const char *declares;
    faulty_launch launches[4]; /* bf16, f16, f32, f64; NULL where it has none */
    size_t (*scratch_bytes)(const rowcert_call *call) = nullptr;
};

/* Registers OP.NN-short-name.DTYPE for each entry. */
void faulty_add(const skeleton &base, std::initializer_list<fault_entry> entries);

/* Registers OP.00-SKELETON.DTYPE, with the switch at 0, for every skeleton so far or to come. */
void faulty_add_controls();

template <typename T> __device__ inline float lowest_finite() {
    return -float_from_bits(0x7f7fffff);
}

template <> __device__ inline float lowest_finite<bf16>() {
    return -float_from_bits(0x7f7f0000);
}

template <> __device__ inline float lowest_finite<f16>() {
    return -65504.0F;
}

/* Rounded to the 16-bit storage format, or to bf16 where that is f32. */
template <typename T> __device__ inline float through_16_bits(float value) {
    return sizeof(T) == 2 ? float(T(value)) : float(bf16(value));
}
