function(add_manifest_test name glob)
    add_test(NAME vectors/manifest-${name}
             COMMAND "${CMAKE_COMMAND}" "-DTOOL=$<TARGET_FILE:rowcert-vectors>" "-DGLOB=${glob}"
                     "-DMANIFEST=${PROJECT_SOURCE_DIR}/vectors/manifest.txt"
                     -P "${PROJECT_SOURCE_DIR}/tests/vectors/manifest.cmake")
endfunction()

add_manifest_test(smoke "smoke.*")
add_manifest_test(standard-inputs "standard.*.inputs")
add_manifest_test(standard-softmax "standard.softmax.bf16.goldens")
add_manifest_test(standard-goldens "standard.*.goldens")
set_tests_properties(vectors/manifest-standard-inputs vectors/manifest-standard-goldens
                     PROPERTIES LABELS slow)
