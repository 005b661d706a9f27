# Read by CPack. Its own search for dependencies would make every user install AMD's run time, which
# only the HIP module needs, and that only on an AMD card.
if(NOT CPACK_GENERATOR STREQUAL "DEB")
    return()
endif()

file(GLOB binaries "${CPACK_ROWCERT_BUILD}/modules/*.so")
list(FILTER binaries EXCLUDE REGEX "/rowcert-hip[^/]*$")
file(WRITE "${CPACK_ROWCERT_BUILD}/package/debian/control" "") # dpkg-shlibdeps insists on one
execute_process(COMMAND dpkg-shlibdeps -O "${CPACK_ROWCERT_BUILD}/rowcert"
                        "${CPACK_ROWCERT_BUILD}/librowcert.so" ${binaries}
                WORKING_DIRECTORY "${CPACK_ROWCERT_BUILD}/package"
                OUTPUT_VARIABLE depends ERROR_VARIABLE complaints RESULT_VARIABLE status)
if(NOT status EQUAL 0 OR NOT depends MATCHES "shlibs:Depends=([^\n]+)")
    message(FATAL_ERROR "dpkg-shlibdeps, of the package dpkg-dev, failed: ${status}\n${complaints}"
                        "`cpack -G TGZ` makes the tarball alone.")
endif()
set(CPACK_DEBIAN_PACKAGE_DEPENDS "${CMAKE_MATCH_1}")
