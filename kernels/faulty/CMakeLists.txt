# rowcert-BACKEND-faulty.so, which `rowcert run --faulty` loads.
rowcert_add_modules(NAME faulty BACKENDS sim32 sim64 cuda UNITY
                    SOURCES fault.cu looped.cu split.cu states.cu argmax.cu)

# The very same objects, with their controls.
if(BUILD_TESTING AND TARGET rowcert_sim_kernels-faulty)
    rowcert_add_modules(NAME controls BACKENDS sim32 sim64 SOURCES controls.cu
                        DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
    foreach(backend sim32 sim64)
        target_link_libraries(rowcert-${backend}-controls PRIVATE rowcert_sim_kernels-faulty)
    endforeach()
endif()
