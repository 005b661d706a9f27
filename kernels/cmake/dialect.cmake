# What `rowcert compile` needs, in the folder `compile` beside the modules: rowcert's headers, the
# dialect's headers under the names that sources include, and a run time for each wave size.

set(kit "${ROWCERT_MODULE_DIR}/compile")
configure_file("${PROJECT_SOURCE_DIR}/harness/include/rowcert/plugin.h"
               "${kit}/include/rowcert/plugin.h" COPYONLY)

# A plugin links nothing but the C++ library, so the run time holds Boost.Context's code.
if(NOT TARGET rowcert_executor OR NOT ROWCERT_BOOST_CONTEXT MATCHES "\\.a$")
    message(STATUS "Leaving out `rowcert compile` for the CPU: it needs a static Boost.Context")
    return()
endif()

file(GLOB headers CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" dialect/*.h)
foreach(header IN LISTS headers ITEMS sim/grid.h sim/half.h)
    configure_file("${header}" "${kit}/dialect/kernels/${header}" COPYONLY)
endforeach()

function(rowcert_dialect_names header)
    foreach(name IN LISTS ARGN)
        file(CONFIGURE OUTPUT "${kit}/dialect/${name}"
             CONTENT "#include \"kernels/dialect/${header}\"\n")
    endforeach()
endfunction()

rowcert_dialect_names(cuda.h cuda.h cuda_runtime.h cuda_runtime_api.h cuda_profiler_api.h
                      driver_types.h)
rowcert_dialect_names(hip.h hip/hip_runtime.h hip/hip_runtime_api.h)
rowcert_dialect_names(runtime.h device_launch_parameters.h device_functions.h math_constants.h
                      vector_types.h vector_functions.h hip/hip_math_constants.h
                      hip/hip_vector_types.h)
rowcert_dialect_names(f16.h cuda_fp16.h hip/hip_fp16.h)
rowcert_dialect_names(bf16.h cuda_bf16.h hip/hip_bf16.h hip/hip_bfloat16.h)
rowcert_dialect_names(fp8.h cuda_fp8.h)
rowcert_dialect_names(groups.h cooperative_groups.h cooperative_groups/reduce.h
                      hip/hip_cooperative_groups.h)
rowcert_dialect_names(cub.h cub/cub.cuh cub/block/block_reduce.cuh cub/warp/warp_reduce.cuh
                      cub/thread/thread_operators.cuh cub/util_type.cuh cub/version.cuh
                      hipcub/hipcub.hpp hipcub/block/block_reduce.hpp hipcub/warp/warp_reduce.hpp
                      hipcub/util_type.hpp)
rowcert_dialect_names(standard.h cuda/functional cuda/std/array cuda/std/cmath cuda/std/cstdint
                      cuda/std/functional cuda/std/limits cuda/std/type_traits cuda/std/utility)
rowcert_dialect_names(matrix.h mma.h rocwmma/rocwmma.hpp)

# The run time answers the sanitizers' calls, so it is never built with them.
function(rowcert_add_runtime_objects name)
    add_library(${name} OBJECT ${ARGN})
    target_include_directories(${name} PRIVATE "${PROJECT_SOURCE_DIR}")
    target_include_directories(${name} SYSTEM PRIVATE "${ROWCERT_BOOST_INCLUDE_DIR}")
    target_compile_options(${name} PRIVATE ${sim_flags} -O2 -fno-sanitize=all)
    target_link_libraries(${name} PRIVATE rowcert_plugin)
endfunction()

file(GLOB runtime CONFIGURE_DEPENDS dialect/runtime/*.cpp)
rowcert_add_runtime_objects(rowcert_runtime ${runtime} sim/executor.cpp sim/fiber.cpp)
foreach(lanes 32 64)
    set(device rowcert_runtime_${lanes})
    rowcert_add_runtime_objects(${device} module/sim_device.cpp)
    target_compile_definitions(${device} PRIVATE ROWCERT_FOR_SIM ROWCERT_WAVE_SIZE=${lanes}
                               ROWCERT_BACKEND="sim${lanes}" ROWCERT_COMPILER=""
                               ROWCERT_VERSION="${PROJECT_VERSION}")
    set(objects $<TARGET_OBJECTS:rowcert_runtime> $<TARGET_OBJECTS:${device}>)
    add_custom_command(OUTPUT "${kit}/sim${lanes}.o" DEPENDS rowcert_runtime ${device} ${objects}
                       COMMAND "${CMAKE_CXX_COMPILER}" -r -nostdlib ${objects}
                               "${ROWCERT_BOOST_CONTEXT}" -o "${kit}/sim${lanes}.o"
                       COMMAND_EXPAND_LISTS VERBATIM)
    add_custom_target(rowcert_runtime_sim${lanes} ALL DEPENDS "${kit}/sim${lanes}.o")
endforeach()
