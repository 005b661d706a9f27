/* Turns preprocessed CUDA or HIP into C++ for kernels/dialect/language.h, line for line:
 *
 *   k<<<CONFIGURATION>>>(...)     k(...), sim_start(CONFIGURATION)
 *   __global__ void k(...) {...}  void k(...) { sim_kernel(BOUND, [=]() mutable {...}); }
 *   __shared__ T a[N];            struct S { T a[N]; }; static auto &a = sim_shared<...>("a");
 *   asm("...")                    sim_inline_assembly()
 *
 * So the compiler itself picks a kernel's overload and converts its arguments. What is malformed is
 * left as it is, for the compiler to report at its line.
 */
#pragma once

#include <stdbool.h>
#include <stdio.h>

/* False if memory is short, or the stream fails. */
bool rewrite_source(FILE *stream, const char *preprocessed);
