# Every test_*.c below is a cmocka program and every test_*.py a pytest module, each one CTest test
# named after its path. A folder's tests.cmake adds fixtures, labels and tests of other kinds.

pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)
find_package(Python3 REQUIRED COMPONENTS Interpreter)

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
             COMMAND Python3::Interpreter -B -m pytest -q -rs -p no:cacheprovider
                     --import-mode=importlib "${CMAKE_CURRENT_SOURCE_DIR}/${source}")
    # conftest.py exits with 77 when every test of a module was skipped.
    set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77
                         ENVIRONMENT "ROWCERT_BUILD=${PROJECT_BINARY_DIR}")
endforeach()

file(GLOB_RECURSE additions CONFIGURE_DEPENDS tests.cmake)
foreach(addition IN LISTS additions)
    include("${addition}")
endforeach()
