/* cmocka's header, with what it needs before it, for C++. */
#ifndef TESTS_KERNELS_CMOCKA_CXX_H
#define TESTS_KERNELS_CMOCKA_CXX_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

extern "C" {
#include <cmocka.h>
}

#endif
