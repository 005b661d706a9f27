# rowcert-BACKEND-faulty.so, which `rowcert run --faulty` loads.
rowcert_add_modules(NAME faulty BACKENDS sim32 sim64 cuda UNITY
                    SOURCES fault.cu looped.cu split.cu states.cu argmax.cu fused.cu attention.cu
                            backward.cu cross_entropy.cu topk.cu)

# The very same objects, with their controls.
if(BUILD_TESTING AND TARGET rowcert_sim_kernels-faulty)
    rowcert_add_modules(NAME controls BACKENDS sim32 sim64 SOURCES controls.cu
                        DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
    foreach(backend sim32 sim64)
        target_link_libraries(rowcert-${backend}-controls PRIVATE rowcert_sim_kernels-faulty)
    endforeach()
endif()

# What mutate.py builds. It writes mutant.cu, and beside it the one header that it has changed.
if(TARGET rowcert_sim_kernels-faulty)
    set(folder "${PROJECT_BINARY_DIR}/mutant")
    file(CONFIGURE OUTPUT "${folder}/mutant.cu" CONTENT "")
    rowcert_add_modules(NAME mutant BACKENDS sim32 sim64 SOURCES "${folder}/mutant.cu"
                        DIRECTORY "${folder}" EXCLUDE_FROM_ALL)
    target_include_directories(rowcert_sim_kernels-mutant BEFORE PRIVATE "${folder}")
    target_compile_options(rowcert_sim_kernels-mutant PRIVATE -O1 -w)
    set_target_properties(rowcert_sim_kernels-mutant PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
endif()
