# find_package(rowcert) gives:
#
#   rowcert::plugin    the headers, which are all that a plugin needs
#   rowcert::rowcert   the C library
#   rowcert::command   the program
#   rowcert::kernels-cuda, rowcert::kernels-hip   the tuned kernels, for a back end that was built
#
#   rowcert_compile(NAME target BACKEND backend SOURCES file... [WORST_INTRINSICS] [FLAGS flag...])
#
# This builds CUDA or HIP source into TARGET.so as `rowcert compile` does, with the project's C++
# or CUDA compiler if it has one. FLAGS go to the compiler.
#
#   rowcert_add_test(NAME name PLUGIN target-or-file [SUITE suite] [OUT folder]
#                    [SKIP_IF_NO_VERDICT] [ARGS flag...])
#
# This adds a CTest test, labelled `rowcert`, that passes if the plugin conforms. The report
# goes to OUT, by default rowcert/NAME in the current build folder. A run with no verdict, as on a
# machine without the device, fails; with SKIP_IF_NO_VERDICT it shows as skipped. ARGS go to
# `rowcert run`.

include("${CMAKE_CURRENT_LIST_DIR}/rowcert-targets.cmake")

function(rowcert_compile)
    cmake_parse_arguments(PARSE_ARGV 0 own "WORST_INTRINSICS" "NAME;BACKEND" "SOURCES;FLAGS")
    if(own_UNPARSED_ARGUMENTS OR NOT own_NAME OR NOT own_BACKEND OR NOT own_SOURCES)
        message(FATAL_ERROR "rowcert_compile() needs NAME, BACKEND and SOURCES, and takes "
                            "WORST_INTRINSICS and FLAGS. It got: ${ARGV}")
    endif()
    set(plugin "${CMAKE_CURRENT_BINARY_DIR}/${own_NAME}.so")
    set(compile $<TARGET_FILE:rowcert::command> compile --backend ${own_BACKEND} -o "${plugin}"
                --depfile "${plugin}.d" $<$<BOOL:${own_WORST_INTRINSICS}>:--worst-intrinsics>)
    foreach(source IN LISTS own_SOURCES)
        get_filename_component(source "${source}" ABSOLUTE)
        list(APPEND compile "${source}")
    endforeach()
    if(CMAKE_CUDA_COMPILER)
        list(PREPEND compile "CUDACXX=${CMAKE_CUDA_COMPILER}")
    endif()
    if(CMAKE_CXX_COMPILER)
        list(PREPEND compile "CXX=${CMAKE_CXX_COMPILER}")
    endif()
    add_custom_command(OUTPUT "${plugin}" DEPENDS ${own_SOURCES} DEPFILE "${plugin}.d"
                       COMMAND "${CMAKE_COMMAND}" -E env ${compile} -- ${own_FLAGS}
                       WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}" COMMAND_EXPAND_LISTS VERBATIM)
    add_custom_target(${own_NAME} ALL DEPENDS "${plugin}")
    set_target_properties(${own_NAME} PROPERTIES ROWCERT_PLUGIN "${plugin}")
endfunction()

function(rowcert_add_test)
    cmake_parse_arguments(PARSE_ARGV 0 test "SKIP_IF_NO_VERDICT" "NAME;PLUGIN;SUITE;OUT" "ARGS")
    if(test_UNPARSED_ARGUMENTS OR NOT DEFINED test_NAME OR NOT DEFINED test_PLUGIN)
        message(FATAL_ERROR "rowcert_add_test() needs NAME and PLUGIN, and takes SUITE, OUT, "
                            "SKIP_IF_NO_VERDICT and ARGS. It got: ${ARGV}")
    endif()
    if(TARGET "${test_PLUGIN}")
        get_target_property(compiled "${test_PLUGIN}" ROWCERT_PLUGIN)
        if(compiled)
            set(test_PLUGIN "${compiled}")
        else()
            set(test_PLUGIN "$<TARGET_FILE:${test_PLUGIN}>")
        endif()
    endif()
    if(NOT DEFINED test_OUT)
        set(test_OUT "${CMAKE_CURRENT_BINARY_DIR}/rowcert/${test_NAME}")
    endif()
    set(run rowcert::command run --plugin "${test_PLUGIN}" ${test_ARGS})
    if(DEFINED test_SUITE)
        list(APPEND run --suite "${test_SUITE}")
    endif()

    add_test(NAME "${test_NAME}" COMMAND ${run} --out "${test_OUT}")
    set_tests_properties("${test_NAME}" PROPERTIES LABELS rowcert)
    if(test_SKIP_IF_NO_VERDICT)
        set_tests_properties("${test_NAME}" PROPERTIES SKIP_RETURN_CODE 3)
    endif()
endfunction()
