# find_package(rowcert) gives:
#
#   rowcert::plugin    the headers, which are all that a plugin needs
#   rowcert::rowcert   the C library
#   rowcert::command   the program
#
#   rowcert_add_test(NAME name PLUGIN target-or-file [SUITE suite] [OUT folder]
#                    [SKIP_IF_NO_VERDICT] [ARGS flag...])
#
# The function adds a CTest test, labelled `rowcert`, that passes if the plugin conforms. The report
# goes to OUT, by default rowcert/NAME in the current build folder. A run with no verdict, as on a
# machine without the device, fails; with SKIP_IF_NO_VERDICT it shows as skipped. ARGS go to
# `rowcert run`.

include("${CMAKE_CURRENT_LIST_DIR}/rowcert-targets.cmake")

function(rowcert_add_test)
    cmake_parse_arguments(PARSE_ARGV 0 test "SKIP_IF_NO_VERDICT" "NAME;PLUGIN;SUITE;OUT" "ARGS")
    if(test_UNPARSED_ARGUMENTS OR NOT DEFINED test_NAME OR NOT DEFINED test_PLUGIN)
        message(FATAL_ERROR "rowcert_add_test() needs NAME and PLUGIN, and takes SUITE, OUT, "
                            "SKIP_IF_NO_VERDICT and ARGS. It got: ${ARGV}")
    endif()
    if(TARGET "${test_PLUGIN}")
        set(test_PLUGIN "$<TARGET_FILE:${test_PLUGIN}>")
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
