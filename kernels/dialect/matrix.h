/* mma.h and rocwmma/rocwmma.hpp. A source may include them, as long as no kernel that is built uses
 * them. */
#pragma once

#include "kernels/dialect/bf16.h"

namespace nvcuda::wmma {

struct matrix_a;
struct matrix_b;
struct accumulator;
struct row_major;
struct col_major;
enum layout_t { mem_row_major, mem_col_major };

template <typename Use, int M, int N, int K, typename T, typename Layout = void> struct fragment {
    static constexpr int num_elements = 8;
    T x[num_elements];
};

#define SIM_MATRIX_CALL(name)                                                                      \
    template <typename... Arguments>                                                               \
    SIM_REFUSED("the matrix instruction wmma::" #name)                                             \
    void name(Arguments &&...);
SIM_MATRIX_CALL(fill_fragment)
SIM_MATRIX_CALL(load_matrix_sync)
SIM_MATRIX_CALL(store_matrix_sync)
SIM_MATRIX_CALL(mma_sync)
#undef SIM_MATRIX_CALL

} // namespace nvcuda::wmma

namespace rocwmma = nvcuda::wmma;
