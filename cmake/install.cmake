# What `cmake --install` and CPack deliver. The program finds its modules in ../lib/rowcert, and
# nothing holds an absolute path, so the folders are fixed and the tree can be moved.

if(SKBUILD)
    return() # a wheel has rules of its own
endif()

include(CMakePackageConfigHelpers)

set(package_folder lib/cmake/rowcert)
set(generated "${PROJECT_BINARY_DIR}/package")

set_target_properties(rowcert PROPERTIES EXPORT_NAME command)
set_target_properties(rowcert_library PROPERTIES EXPORT_NAME rowcert)
set_target_properties(rowcert_plugin PROPERTIES EXPORT_NAME plugin)
install(TARGETS rowcert rowcert_library rowcert_plugin EXPORT rowcert
        RUNTIME DESTINATION bin LIBRARY DESTINATION lib INCLUDES DESTINATION include)
install(DIRECTORY harness/include/rowcert kernels/include/rowcert DESTINATION include)

get_property(backends GLOBAL PROPERTY ROWCERT_BACKENDS)
foreach(backend IN LISTS backends)
    foreach(module rowcert-${backend} rowcert-${backend}-faulty)
        if(TARGET ${module})
            install(TARGETS ${module} LIBRARY DESTINATION lib/rowcert)
        endif()
    endforeach()
endforeach()

foreach(library rowcert-kernels-cuda rowcert-kernels-hip)
    if(TARGET ${library})
        install(TARGETS ${library} EXPORT rowcert ARCHIVE DESTINATION lib INCLUDES DESTINATION include)
    endif()
endforeach()

install(DIRECTORY "${ROWCERT_MODULE_DIR}/compile" DESTINATION lib/rowcert)

install(DIRECTORY vectors/golden DESTINATION share/rowcert/vectors)
install(FILES vectors/manifest.txt DESTINATION share/rowcert/vectors)
install(FILES docs/report.schema.json DESTINATION share/rowcert)
install(DIRECTORY docs examples DESTINATION share/doc/rowcert
        PATTERN __pycache__ EXCLUDE PATTERN build EXCLUDE)
file(GLOB notices CONFIGURE_DEPENDS README.md LICENSE*)
install(FILES ${notices} DESTINATION share/doc/rowcert)
if(TARGET rowcert_manual)
    install(FILES "${PROJECT_BINARY_DIR}/rowcert.1" DESTINATION share/man/man1)
endif()
install(FILES harness/command/manual/rowcert.bash DESTINATION share/bash-completion/completions
        RENAME rowcert)
install(FILES harness/command/manual/_rowcert DESTINATION share/zsh/site-functions)

configure_file(cmake/rowcert.pc.in "${generated}/rowcert.pc" @ONLY)
install(FILES "${generated}/rowcert.pc" DESTINATION lib/pkgconfig)
# Every release keeps the interfaces of those before it.
write_basic_package_version_file("${generated}/rowcert-config-version.cmake"
                                 COMPATIBILITY AnyNewerVersion)
install(FILES cmake/rowcert-config.cmake "${generated}/rowcert-config-version.cmake"
        DESTINATION ${package_folder})
install(EXPORT rowcert NAMESPACE rowcert:: FILE rowcert-targets.cmake DESTINATION ${package_folder})

set(CPACK_GENERATOR TGZ DEB)
set(CPACK_PACKAGE_CONTACT "The rowcert project")
set(CPACK_PACKAGE_VENDOR "The rowcert project")
set(CPACK_PACKAGE_FILE_NAME "rowcert-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR}")
set(CPACK_STRIP_FILES ON)
set(CPACK_SOURCE_IGNORE_FILES "/\\\\.git/;/build[^/]*/;/\\\\.venv/;/dist/")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_ROWCERT_BUILD "${PROJECT_BINARY_DIR}")
set(CPACK_PROJECT_CONFIG_FILE "${CMAKE_CURRENT_LIST_DIR}/debian-depends.cmake")
include(CPack)
