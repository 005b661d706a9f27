cmake_minimum_required(VERSION 3.22)
project(rowcert VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "Conformance suite for softmax, online-normalizer and argmax kernels")

option(ROWCERT_CUDA "Build the CUDA back end if nvcc is found" ON)
option(ROWCERT_HIP "Build the HIP back end if hipcc is found" ON)
option(ROWCERT_SIM "Build the CPU executor's back ends" ON)
option(ROWCERT_SANITIZE "Build host code with ASan and UBSan" OFF)
option(ROWCERT_WERROR "Treat compiler warnings as errors" OFF)
option(BUILD_TESTING "Build the tests" ON)

if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# The build tree holds modules at the same place, seen from the program, on every system.
set(ROWCERT_MODULE_DIR "${PROJECT_BINARY_DIR}/modules")

add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:-Wall;-Wextra;-Wshadow>")
# The judge's error margins count one rounding for each operation that is written. It reads no
# exception flags, which lets its loops be vectorized.
add_compile_options("$<$<COMPILE_LANGUAGE:C>:-ffp-contract=off;-fno-trapping-math>")
if(ROWCERT_WERROR)
    add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:-Werror>")
endif()
if(ROWCERT_SANITIZE)
    set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
    add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:${sanitizers}>")
    add_link_options(${sanitizers})
endif()

find_package(PkgConfig REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS C)
pkg_check_modules(MPFR REQUIRED IMPORTED_TARGET mpfr)
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)
pkg_check_modules(LIBXML2 REQUIRED IMPORTED_TARGET libxml-2.0)
pkg_check_modules(NETTLE REQUIRED IMPORTED_TARGET nettle)

add_library(rowcert_plugin INTERFACE)
target_include_directories(rowcert_plugin INTERFACE
                           "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/harness/include>")

add_subdirectory(reference)
add_subdirectory(vectors)
add_subdirectory(harness)
add_subdirectory(kernels)
include(cmake/install.cmake)

if(BUILD_TESTING)
    enable_testing()
    add_subdirectory(tests)
endif()
