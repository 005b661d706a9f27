file(GLOB_RECURSE sources CONFIGURE_DEPENDS
     base/*.c bench/*.c compile/*.c diagnose/*.c explain/*.c files/*.c judge/*.c report/*.c run/*.c
     suite/*.c text/*.c)
add_library(rowcert_harness STATIC ${sources})
target_compile_definitions(rowcert_harness PUBLIC ROWCERT_VERSION="${PROJECT_VERSION}")
target_link_libraries(rowcert_harness PUBLIC rowcert_vectors rowcert_plugin OpenMP::OpenMP_C
                      PkgConfig::JANSSON PkgConfig::LIBXML2 PkgConfig::NETTLE ${CMAKE_DL_LIBS})

file(GLOB sources CONFIGURE_DEPENDS command/*.c)
add_executable(rowcert ${sources})
target_link_libraries(rowcert PRIVATE rowcert_harness)
set_target_properties(rowcert PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")

include(report/report.cmake)
include(library/library.cmake)
