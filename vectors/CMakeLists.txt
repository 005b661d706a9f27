file(GLOB sources CONFIGURE_DEPENDS *.c recipes/*.c)
add_library(rowcert_vectors STATIC ${sources})
target_compile_definitions(rowcert_vectors PUBLIC _GNU_SOURCE)
target_link_libraries(rowcert_vectors PUBLIC rowcert_reference m)
