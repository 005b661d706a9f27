file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(rowcert_reference STATIC ${sources})
target_include_directories(rowcert_reference PUBLIC "${PROJECT_SOURCE_DIR}")
target_link_libraries(rowcert_reference PUBLIC PkgConfig::MPFR)
