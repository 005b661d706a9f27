# A project of its own, against an installed rowcert:
#
#     cmake -B build -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build && ctest --test-dir build
cmake_minimum_required(VERSION 3.22)
project(my_kernels LANGUAGES C)

option(WITH_CUDA "Build the CUDA plugin" OFF)
option(WITH_HIP "Build the HIP plugin" OFF)
set(HIP_ARCHITECTURE gfx90a CACHE STRING "The AMD card to build for")
set(SUITE standard CACHE STRING "smoke, standard or full")

find_package(rowcert REQUIRED)
enable_testing()

foreach(kind host device)
    add_library(${kind}_plugin MODULE ${kind}_plugin.c my_softmax.c)
    target_link_libraries(${kind}_plugin PRIVATE rowcert::plugin m)
    rowcert_add_test(NAME ${kind} PLUGIN ${kind}_plugin SUITE ${SUITE})
endforeach()

add_executable(judge_tensors judge_tensors.c my_softmax.c)
target_link_libraries(judge_tensors PRIVATE rowcert::rowcert m)
add_test(NAME library COMMAND judge_tensors)

if(WITH_CUDA)
    enable_language(CUDA)
    add_library(cuda_plugin MODULE cuda_plugin.cu my_softmax.cu)
    target_link_libraries(cuda_plugin PRIVATE rowcert::plugin)
    rowcert_add_test(NAME cuda PLUGIN cuda_plugin SUITE ${SUITE} SKIP_IF_NO_VERDICT)
endif()

# hipcc is called directly, because CMake's HIP language does not know every distribution's layout.
if(WITH_HIP)
    find_program(HIPCC hipcc PATHS /opt/rocm/bin REQUIRED)
    set(sources "${PROJECT_SOURCE_DIR}/hip_plugin.cu" "${PROJECT_SOURCE_DIR}/my_softmax.cu")
    add_custom_command(OUTPUT hip_plugin.so DEPENDS ${sources} VERBATIM
        COMMAND "${CMAKE_COMMAND}" -E env HIP_PLATFORM=amd "${HIPCC}" -O3 -std=c++17 -shared -fPIC
                --offload-arch=${HIP_ARCHITECTURE} ${sources} -o hip_plugin.so
                "-I$<TARGET_PROPERTY:rowcert::plugin,INTERFACE_INCLUDE_DIRECTORIES>")
    add_custom_target(hip_plugin ALL DEPENDS hip_plugin.so)
    rowcert_add_test(NAME hip PLUGIN "${PROJECT_BINARY_DIR}/hip_plugin.so" SUITE ${SUITE}
                     SKIP_IF_NO_VERDICT)
endif()
