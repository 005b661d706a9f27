# rowcert_add_modules([NAME name] BACKENDS backend... SOURCES file...
#                     [UNITY] [EXCLUDE_FROM_ALL] [DIRECTORY folder])
#
# Builds kernel sources into rowcert-BACKEND-NAME.so, a target of the same name, for each of the
# given back ends that is available. The sources register their kernels (module/registry.h), and the
# module brings the device. UNITY gives a GPU compiler all the sources as one file, since it takes
# seconds to read its own headers. The global property ROWCERT_BACKENDS lists what is available.
function(rowcert_add_modules)
    cmake_parse_arguments(PARSE_ARGV 0 module "UNITY;EXCLUDE_FROM_ALL" "NAME;DIRECTORY"
                          "BACKENDS;SOURCES")
    set(suffix "")
    if(module_NAME)
        set(suffix "-${module_NAME}")
    endif()
    if(NOT module_DIRECTORY)
        set(module_DIRECTORY "${ROWCERT_MODULE_DIR}")
    endif()
    set(sources "")
    foreach(source IN LISTS module_SOURCES)
        cmake_path(ABSOLUTE_PATH source NORMALIZE)
        list(APPEND sources "${source}")
    endforeach()

    get_property(available GLOBAL PROPERTY ROWCERT_BACKENDS)
    foreach(backend IN LISTS module_BACKENDS)
        if(NOT backend IN_LIST available)
            continue()
        endif()
        set(target rowcert-${backend}${suffix})
        add_library(${target} MODULE)
        target_link_libraries(${target} PRIVATE rowcert_registry)
        target_link_options(${target} PRIVATE LINKER:--exclude-libs,ALL)
        set_target_properties(${target} PROPERTIES PREFIX ""
                              LIBRARY_OUTPUT_DIRECTORY "${module_DIRECTORY}"
                              EXCLUDE_FROM_ALL ${module_EXCLUDE_FROM_ALL})
        if(backend MATCHES "^sim")
            rowcert_build_for_sim(${target} ${backend} rowcert_sim_kernels${suffix} ${sources})
        else()
            rowcert_wrap_for_gpu(wrappers ${target} ${module_UNITY} ${sources}
                                 "${PROJECT_SOURCE_DIR}/kernels/module/gpu_device.cu")
            cmake_language(CALL rowcert_build_for_${backend} ${target} ${wrappers})
        endif()
    endforeach()
endfunction()

# CMake gives a file one language, and the kernels' own files are C++ for the CPU executor. A GPU
# compiler gets generated files that include them.
function(rowcert_wrap_for_gpu result target unity)
    set(wrappers "")
    foreach(source IN LISTS ARGN)
        set(name all)
        if(NOT unity)
            cmake_path(RELATIVE_PATH source BASE_DIRECTORY "${PROJECT_SOURCE_DIR}"
                       OUTPUT_VARIABLE name)
            string(MAKE_C_IDENTIFIER "${name}" name)
        endif()
        string(APPEND text_${name} "#include \"${source}\"\n")
        list(APPEND wrappers ${name})
    endforeach()
    list(REMOVE_DUPLICATES wrappers)
    set(paths "")
    foreach(name IN LISTS wrappers)
        set(path "${CMAKE_CURRENT_BINARY_DIR}/${target}/${name}.cu")
        file(CONFIGURE OUTPUT "${path}" CONTENT "${text_${name}}" @ONLY)
        list(APPEND paths "${path}")
    endforeach()
    set(${result} ${paths} PARENT_SCOPE)
endfunction()

add_library(rowcert_registry OBJECT module/registry.cpp module/variant.cpp)
target_include_directories(rowcert_registry PUBLIC "${PROJECT_SOURCE_DIR}")
target_link_libraries(rowcert_registry PUBLIC rowcert_plugin)
