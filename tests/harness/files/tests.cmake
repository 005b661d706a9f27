# The readers are compiled again for the fuzzer, with its instrumentation. It is built on request.
if(CMAKE_C_COMPILER_ID MATCHES "Clang")
    set(readers base/atomic base/fields base/reason base/shape base/text
                files/convert files/gather files/npy
                files/safetensors files/scratch files/source files/tensor files/text_tensor
                text/brackets text/layout text/lexer text/number text/printed text/table)
    list(TRANSFORM readers REPLACE "(.+)" "${PROJECT_SOURCE_DIR}/harness/\\1.c")
    add_executable(fuzz_readers EXCLUDE_FROM_ALL "${CMAKE_CURRENT_LIST_DIR}/fuzz_readers.c" ${readers}
                   "${PROJECT_SOURCE_DIR}/vectors/array.c" "${PROJECT_SOURCE_DIR}/vectors/dtype.c")
    set(fuzzing -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
    target_compile_definitions(fuzz_readers PRIVATE _GNU_SOURCE)
    target_compile_options(fuzz_readers PRIVATE -g -O1 ${fuzzing})
    target_include_directories(fuzz_readers PRIVATE "${PROJECT_SOURCE_DIR}")
    target_link_libraries(fuzz_readers PRIVATE PkgConfig::JANSSON PkgConfig::MPFR m ${fuzzing})
endif()
