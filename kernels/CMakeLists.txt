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

rowcert_add_modules(BACKENDS sim32 sim64 cuda hip SOURCES ${sources} UNITY)
# Their st.async came with CUDA 12.1. Without them, the portable designs serve every card.
if(TARGET rowcert-cuda AND CMAKE_CUDA_COMPILER_VERSION VERSION_GREATER_EQUAL 12.1)
    target_sources(rowcert-cuda PRIVATE ${tuned})
    target_compile_definitions(rowcert-cuda PRIVATE ROWCERT_TUNED)
endif()

if(EXISTS "${CMAKE_CURRENT_SOURCE_DIR}/faulty/CMakeLists.txt")
    add_subdirectory(faulty)
endif()
