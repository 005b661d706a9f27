# The CPU executor's back ends, sim32 and sim64.

# The wave size is a constant of the module, so both link the same `objects`.
function(rowcert_build_for_sim target backend objects)
    if(NOT TARGET ${objects})
        set_source_files_properties(${ARGN} PROPERTIES LANGUAGE CXX)
        add_library(${objects} OBJECT EXCLUDE_FROM_ALL ${ARGN})
        target_link_libraries(${objects} PRIVATE rowcert_executor)
    endif()
    target_link_libraries(${target} PRIVATE ${objects} rowcert_${backend}_device rowcert_executor)
endfunction()

if(NOT ROWCERT_SIM)
    message(STATUS "Leaving out the sim32 and sim64 back ends: ROWCERT_SIM is off")
    return()
endif()

find_path(ROWCERT_BOOST_INCLUDE_DIR boost/context/detail/fcontext.hpp)
find_library(ROWCERT_BOOST_CONTEXT NAMES libboost_context.a boost_context)
if(NOT ROWCERT_BOOST_INCLUDE_DIR OR NOT ROWCERT_BOOST_CONTEXT)
    message(STATUS "Leaving out the sim32 and sim64 back ends: Boost.Context was not found")
    return()
endif()

# Without contraction, every CPU with the same libm gives the same bits.
set(sim_flags -ffp-contract=off -fno-math-errno)
add_library(rowcert_executor STATIC sim/executor.cpp sim/fiber.cpp)
target_include_directories(rowcert_executor PUBLIC "${PROJECT_SOURCE_DIR}")
target_include_directories(rowcert_executor SYSTEM PUBLIC "${ROWCERT_BOOST_INCLUDE_DIR}")
target_compile_definitions(rowcert_executor PUBLIC ROWCERT_FOR_SIM
                           $<$<BOOL:${ROWCERT_SANITIZE}>:ROWCERT_SANITIZE>)
target_compile_options(rowcert_executor PUBLIC ${sim_flags})
target_link_libraries(rowcert_executor PUBLIC rowcert_plugin "${ROWCERT_BOOST_CONTEXT}")

string(TOUPPER "${CMAKE_BUILD_TYPE}" build_type)
string(JOIN " " compiler ${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION} ${CMAKE_CXX_FLAGS}
       ${CMAKE_CXX_FLAGS_${build_type}} ${sim_flags} ${sanitizers})
foreach(lanes 32 64)
    add_library(rowcert_sim${lanes}_device OBJECT module/sim_device.cpp)
    target_link_libraries(rowcert_sim${lanes}_device PRIVATE rowcert_executor)
    target_compile_definitions(rowcert_sim${lanes}_device PRIVATE ROWCERT_WAVE_SIZE=${lanes}
                               ROWCERT_BACKEND="sim${lanes}" ROWCERT_COMPILER="${compiler}"
                               ROWCERT_VERSION="${PROJECT_VERSION}")
    set_property(GLOBAL APPEND PROPERTY ROWCERT_BACKENDS sim${lanes})
endforeach()
