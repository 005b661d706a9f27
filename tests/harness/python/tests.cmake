# Python is not built with the sanitizers, so their runtime must be loaded before it starts. It
# frees little at exit, which leaves leaks to the library's C tests.
if(ROWCERT_SANITIZE)
    execute_process(COMMAND "${CMAKE_C_COMPILER}" -print-file-name=libasan.so
                    OUTPUT_VARIABLE runtime OUTPUT_STRIP_TRAILING_WHITESPACE)
    # The runtime looks for C++'s exception functions as it starts, and NumPy throws.
    set(preload "LD_PRELOAD=${runtime} libstdc++.so.6")
    file(GLOB modules RELATIVE "${CMAKE_CURRENT_LIST_DIR}" "${CMAKE_CURRENT_LIST_DIR}/test_*.py")
    list(TRANSFORM modules REPLACE "^test_" "harness/python/")
    list(APPEND modules added_operation/routes.py release/0.1.0/calls.py)
    set_property(TEST ${modules} APPEND PROPERTY ENVIRONMENT "${preload}"
                 ASAN_OPTIONS=detect_leaks=0 ROWCERT_SANITIZE=1)
endif()
