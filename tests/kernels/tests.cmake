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
