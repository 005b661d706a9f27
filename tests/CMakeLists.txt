# Every test_*.c below is a cmocka program and every test_*.py a pytest module, each one CTest test
# named after its path. What a module marks `slow` is a second test, with that label.
# A folder's tests.cmake adds fixtures, labels and tests of other kinds.

pkg_check_modules(CMOCKA IMPORTED_TARGET cmocka)
if(NOT DEFINED Python3_EXECUTABLE AND EXISTS "${PROJECT_SOURCE_DIR}/.venv/bin/python")
    set(Python3_EXECUTABLE "${PROJECT_SOURCE_DIR}/.venv/bin/python")
endif()
find_package(Python3 COMPONENTS Interpreter)
if(NOT CMOCKA_FOUND OR NOT Python3_FOUND)
    message(STATUS "Leaving out the tests: they need cmocka and Python 3 (./bootstrap test)")
    add_test(NAME tests_were_built COMMAND "${CMAKE_COMMAND}" -E false)
    return()
endif()

file(GLOB_RECURSE programs CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" test_*.c)
foreach(source IN LISTS programs)
    string(REGEX REPLACE "test_([^/]*)\\.c$" "\\1" name "${source}")
    string(REPLACE "/" "_" program "test_${name}")
    add_executable(${program} ${source})
    target_link_libraries(${program} PRIVATE rowcert_harness PkgConfig::CMOCKA)
    target_compile_definitions(${program} PRIVATE SOURCE_DIR="${PROJECT_SOURCE_DIR}"
                                                  BUILD_DIR="${PROJECT_BINARY_DIR}")
    add_test(NAME ${name} COMMAND ${program})
endforeach()

file(GLOB_RECURSE modules CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" test_*.py)
foreach(source IN LISTS modules)
    string(REGEX REPLACE "test_([^/]*\\.py)$" "\\1" name "${source}")
    add_test(NAME ${name}
             COMMAND Python3::Interpreter -B "${CMAKE_CURRENT_SOURCE_DIR}/run_pytest.py"
                     "${CMAKE_CURRENT_SOURCE_DIR}/${source}" -m "not slow")
    file(STRINGS "${source}" marks REGEX "pytest.mark.slow")
    if(marks)
        add_test(NAME ${name}-slow
                 COMMAND Python3::Interpreter -B "${CMAKE_CURRENT_SOURCE_DIR}/run_pytest.py"
                         "${CMAKE_CURRENT_SOURCE_DIR}/${source}" -m slow)
        set_tests_properties(${name}-slow PROPERTIES LABELS slow)
        list(APPEND name ${name}-slow)
    endif()
    set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77
                         ENVIRONMENT "ROWCERT_BUILD=${PROJECT_BINARY_DIR}")
endforeach()

file(GLOB_RECURSE additions CONFIGURE_DEPENDS tests.cmake)
foreach(addition IN LISTS additions)
    include("${addition}")
endforeach()

# Each takes 40 s or more.
set_property(TEST cmake/install.py harness/compile/cards.py harness/python/stage_claims.py
                  harness/python/stage_reference.py harness/python/survey.py harness/python/wheel.py
                  reference/operations.py vectors/campaign
             APPEND PROPERTY LABELS slow)
