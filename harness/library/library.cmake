file(GLOB sources CONFIGURE_DEPENDS "${CMAKE_CURRENT_LIST_DIR}/*.c")
set(exports "${CMAKE_CURRENT_LIST_DIR}/exports.map")
add_library(rowcert_library SHARED ${sources})
target_link_libraries(rowcert_library PUBLIC rowcert_plugin PRIVATE rowcert_harness)
# OpenMP's threads outlive a call, so the library must not be unloaded under them.
target_link_options(rowcert_library PRIVATE "LINKER:--version-script=${exports}" "LINKER:-z,nodelete")
set_target_properties(rowcert_library PROPERTIES OUTPUT_NAME rowcert SOVERSION 1
                      LINK_DEPENDS "${exports}" LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")

# A wheel holds these as the build tree does. It cannot hold links, hence the file by its soname.
if(SKBUILD)
    set(wheel DESTINATION rowcert/_native COMPONENT wheel)
    install(PROGRAMS "$<TARGET_FILE:rowcert_library>" "$<TARGET_FILE:rowcert>" ${wheel})
    install(DIRECTORY "${ROWCERT_MODULE_DIR}" "${PROJECT_SOURCE_DIR}/harness/include"
            "${PROJECT_SOURCE_DIR}/examples/survey" ${wheel} OPTIONAL)
endif()
