# A project of its own, against an installed rowcert:
#
#     cmake -B build -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build && ctest --test-dir build
cmake_minimum_required(VERSION 3.22)
project(my_kernels LANGUAGES C)

option(WITH_CUDA "Build the CUDA plugin" OFF)
option(WITH_HIP "Build the HIP plugin" OFF)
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

# The CUDA source runs on the CPU executor too, with the 64 lanes of an AMD card.
rowcert_compile(NAME sim64_plugin BACKEND sim64 SOURCES cuda_plugin.cu my_softmax.cu)
rowcert_add_test(NAME sim64 PLUGIN sim64_plugin SUITE ${SUITE})

foreach(backend cuda hip)
    string(TOUPPER WITH_${backend} wanted)
    if(${wanted})
        rowcert_compile(NAME ${backend}_plugin BACKEND ${backend}
                        SOURCES ${backend}_plugin.cu my_softmax.cu)
        rowcert_add_test(NAME ${backend} PLUGIN ${backend}_plugin SUITE ${SUITE} SKIP_IF_NO_VERDICT)
    endif()
endforeach()
