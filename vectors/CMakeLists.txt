file(GLOB sources CONFIGURE_DEPENDS *.c operations/*.c recipes/*.c)
add_library(rowcert_vectors STATIC ${sources})
target_compile_definitions(rowcert_vectors PUBLIC _GNU_SOURCE)
target_compile_options(rowcert_vectors PRIVATE -fopenmp-simd)
target_link_libraries(rowcert_vectors PUBLIC rowcert_reference m)

set(recording "${CMAKE_CURRENT_SOURCE_DIR}/recorded/gpt2.f32")
set(heads "${CMAKE_CURRENT_SOURCE_DIR}/recorded/gpt2-heads.f16")
set_source_files_properties(recipes/recorded.c PROPERTIES OBJECT_DEPENDS "${recording};${heads}"
    COMPILE_DEFINITIONS "GPT2_RECORDING=\"${recording}\";GPT2_HEADS_RECORDING=\"${heads}\"")

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS manifest.txt)
file(SHA256 "${CMAKE_CURRENT_SOURCE_DIR}/manifest.txt" digest)
set_source_files_properties(suite.c PROPERTIES COMPILE_DEFINITIONS "MANIFEST_SHA256=\"${digest}\"")

file(GLOB sources CONFIGURE_DEPENDS publish/*.c)
add_executable(rowcert-vectors ${sources})
target_link_libraries(rowcert-vectors PRIVATE rowcert_vectors OpenMP::OpenMP_C PkgConfig::JANSSON
                                              PkgConfig::NETTLE)
add_custom_target(regenerate-vectors VERBATIM
                  COMMAND "${CMAKE_COMMAND}" "-DTOOL=$<TARGET_FILE:rowcert-vectors>"
                          "-DFOLDER=${CMAKE_CURRENT_SOURCE_DIR}"
                          -P "${CMAKE_CURRENT_SOURCE_DIR}/publish/regenerate.cmake")
