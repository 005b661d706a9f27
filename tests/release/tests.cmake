# Each folder pins a release. Its plugin and program are built against its own headers.
file(GLOB releases RELATIVE "${CMAKE_CURRENT_LIST_DIR}" "${CMAKE_CURRENT_LIST_DIR}/[0-9]*")
foreach(release IN LISTS releases)
    set(folder "${CMAKE_CURRENT_LIST_DIR}/${release}")
    add_library(plugin-${release} MODULE "${folder}/plugin.c")
    add_executable(program-${release} "${folder}/program.c" "${folder}/plugin.c")
    set_target_properties(plugin-${release} PROPERTIES PREFIX "")
    target_include_directories(plugin-${release} PRIVATE "${folder}/include")
    target_include_directories(program-${release} PRIVATE "${folder}/include")
    target_link_libraries(plugin-${release} PRIVATE m)
    # By its file, since the target would bring today's headers along.
    target_link_libraries(program-${release} PRIVATE "$<TARGET_FILE:rowcert_library>" m)
    add_dependencies(program-${release} rowcert_library)
    set_target_properties(program-${release} PROPERTIES BUILD_RPATH "${PROJECT_BINARY_DIR}")
    add_test(NAME release/${release}/program
             COMMAND program-${release} "${CMAKE_CURRENT_BINARY_DIR}/report-${release}")
endforeach()
