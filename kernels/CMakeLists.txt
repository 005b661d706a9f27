# One source, four modules: rowcert-{sim32,sim64,cuda,hip}.so in ROWCERT_MODULE_DIR.

# This spells out -std=c++17, which is gcc's default but not clang-tidy's.
set(CMAKE_CXX_EXTENSIONS OFF)

include(cmake/modules.cmake)
include(cmake/sim.cmake)
include(cmake/dialect.cmake)
include(cmake/cards.cmake)
include(cmake/cuda.cmake)
include(cmake/hip.cmake)

file(GLOB sources CONFIGURE_DEPENDS softmax/*.cu argmax/*.cu state/*.cu fused/*.cu attention/*.cu
     training/*.cu)
file(GLOB tuned CONFIGURE_DEPENDS tuned/*.cu)

rowcert_add_modules(BACKENDS cuda hip SOURCES ${sources} UNITY)
rowcert_add_modules(BACKENDS sim32 sim64 SOURCES ${sources} ${tuned})
# More would take minutes, for the many kernels that are built of the same pieces.
set_source_files_properties(${tuned} PROPERTIES COMPILE_OPTIONS -O1)

# On a card, the tuned kernels are also a library for users.
foreach(backend cuda hip)
    if(TARGET rowcert-${backend})
        set(library rowcert-kernels-${backend})
        add_library(${library} STATIC)
        rowcert_wrap_for_gpu(wrappers ${library} TRUE ${tuned})
        cmake_language(CALL rowcert_build_for_${backend} ${library} ${wrappers})
        set_target_properties(${library} PROPERTIES LINKER_LANGUAGE CXX EXPORT_NAME kernels-${backend})
        target_include_directories(${library} PRIVATE "${PROJECT_SOURCE_DIR}"
                                   "${PROJECT_SOURCE_DIR}/harness/include")
        target_link_libraries(rowcert-${backend} PRIVATE ${library})
    endif()
endforeach()

if(EXISTS "${CMAKE_CURRENT_SOURCE_DIR}/faulty/CMakeLists.txt")
    add_subdirectory(faulty)
endif()
