# The HIP back end. CMake's own HIP language fails on Debian's layout, so hipcc is called directly.

function(rowcert_build_with_hipcc target)
    list(TRANSFORM ROWCERT_HIP_ARCHITECTURES PREPEND --offload-arch= OUTPUT_VARIABLE flags)
    execute_process(COMMAND "${ROWCERT_HIPCC}" ${flags} --version OUTPUT_VARIABLE version ERROR_QUIET)
    string(REGEX MATCH "HIP version: ([^\n]*)" version "${version}")
    # Hoisted out of loops, the constants of f64's exp and tanh take more registers than there are.
    list(PREPEND flags -O3 -mllvm -disable-machine-licm)
    string(JOIN " " compiler hipcc ${CMAKE_MATCH_1} ${flags})
    foreach(source IN LISTS ARGN)
        add_custom_command(
            OUTPUT "${source}.o"
            COMMAND "${CMAKE_COMMAND}" -E env HIP_PLATFORM=amd "${ROWCERT_HIPCC}" ${flags}
                    -std=c++17 -fPIC -fvisibility=hidden -Wall -Wextra
                    $<$<BOOL:${ROWCERT_WERROR}>:-Werror> -DROWCERT_FOR_HIP
                    -include "${source}.h" "-I${PROJECT_SOURCE_DIR}"
                    "-I${PROJECT_SOURCE_DIR}/harness/include"
                    -MD -MF "${source}.d" -c "${source}" -o "${source}.o"
            DEPENDS "${source}"
            DEPFILE "${source}.d"
            COMMENT "Building HIP object for ${target}"
            COMMAND_EXPAND_LISTS VERBATIM)
        # hipcc hands its arguments to a shell, which would take the quotes off a -D.
        file(CONFIGURE OUTPUT "${source}.h" CONTENT
             "#define ROWCERT_BACKEND \"hip\"\n#define ROWCERT_COMPILER \"${compiler}\"\n")
        target_sources(${target} PRIVATE "${source}.o")
    endforeach()
    target_link_libraries(${target} PRIVATE "${ROWCERT_HIP_LIBRARY}")
    set_target_properties(${target} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
endfunction()

function(rowcert_build_for_hip target)
    if(ROWCERT_HIP_PLATFORM STREQUAL "amd")
        rowcert_build_with_hipcc(${target} ${ARGN})
        return()
    endif()
    rowcert_build_with_nvcc(${target} hip "through HIP's NVIDIA platform" ${ARGN})
    target_include_directories(${target} SYSTEM PRIVATE "${ROWCERT_HIP_INCLUDE_DIR}")
    target_compile_definitions(${target} PRIVATE ROWCERT_FOR_HIP __HIP_PLATFORM_NVIDIA__)
    target_compile_options(${target} PRIVATE
                           "--pre-include=${PROJECT_SOURCE_DIR}/kernels/portable/hip_on_nvidia.h")
endfunction()

if(NOT ROWCERT_HIP)
    message(STATUS "Leaving out the hip back end: ROWCERT_HIP is off")
    return()
endif()

set(missing "")
set(rocm HINTS ENV HIP_PATH ENV ROCM_PATH PATHS /opt/rocm)
if(ROWCERT_HIP_PLATFORM STREQUAL "amd")
    find_program(ROWCERT_HIPCC hipcc ${rocm} PATH_SUFFIXES bin)
    cmake_path(GET ROWCERT_HIPCC PARENT_PATH hipcc_folder)
    find_library(ROWCERT_HIP_LIBRARY amdhip64 HINTS "${hipcc_folder}/.." ${rocm}
                 PATH_SUFFIXES lib lib64)
    if(NOT ROWCERT_HIPCC)
        set(missing hipcc)
    elseif(NOT ROWCERT_HIP_LIBRARY)
        set(missing libamdhip64)
    elseif(NOT ROWCERT_HIP_ARCHITECTURES)
        rowcert_choose_hip_architectures(architectures /sys/class/kfd/kfd/topology)
        set(ROWCERT_HIP_ARCHITECTURES ${architectures} CACHE STRING "hipcc's --offload-arch" FORCE)
    endif()
elseif(ROWCERT_HIP_PLATFORM STREQUAL "nvidia")
    find_path(ROWCERT_HIP_INCLUDE_DIR hip/nvidia_detail/nvidia_hip_runtime.h ${rocm}
              PATH_SUFFIXES include)
    if(NOT CMAKE_CUDA_COMPILER)
        set(missing "working nvcc")
    elseif(NOT ROWCERT_HIP_INCLUDE_DIR)
        set(missing hip/nvidia_detail/nvidia_hip_runtime.h)
    endif()
else()
    message(FATAL_ERROR "ROWCERT_HIP_PLATFORM is amd or nvidia, not '${ROWCERT_HIP_PLATFORM}'")
endif()

if(missing)
    message(STATUS "Leaving out the hip back end: no ${missing} was found")
else()
    set_property(GLOBAL APPEND PROPERTY ROWCERT_BACKENDS hip)
endif()
