# The executor is tested from C++, once for each wave size.
get_property(backends GLOBAL PROPERTY ROWCERT_BACKENDS)

function(add_executor_test name source backend)
    add_executable(test_kernels_${name} kernels/${source})
    target_link_libraries(test_kernels_${name} PRIVATE rowcert_${backend}_device rowcert_executor
                                                       PkgConfig::CMOCKA)
    set_target_properties(test_kernels_${name} PROPERTIES CXX_EXTENSIONS OFF)
    add_test(NAME kernels/${name} COMMAND test_kernels_${name})
endfunction()

if(sim32 IN_LIST backends)
    add_executor_test(executor_32 test_executor.cpp sim32)
    add_executor_test(executor_64 test_executor.cpp sim64)
    add_executor_test(elements test_elements.cpp sim32)
endif()

if(TARGET rowcert_runtime)
    add_executable(test_kernels_dialect kernels/test_dialect.cpp)
    target_include_directories(test_kernels_dialect PRIVATE "${PROJECT_SOURCE_DIR}")
    target_compile_definitions(test_kernels_dialect PRIVATE ROWCERT_WAVE_SIZE=32
                                                            ROWCERT_WORST_INTRINSICS)
    target_compile_options(test_kernels_dialect PRIVATE -fno-sanitize=all)
    target_link_libraries(test_kernels_dialect PRIVATE rowcert_runtime rowcert_runtime_32
                          "${ROWCERT_BOOST_CONTEXT}" PkgConfig::CMOCKA ${CMAKE_DL_LIBS})
    set_target_properties(test_kernels_dialect PROPERTIES CXX_EXTENSIONS OFF)
    add_test(NAME kernels/dialect COMMAND test_kernels_dialect)
endif()
