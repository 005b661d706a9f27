target_link_libraries(test_harness_library_library PRIVATE rowcert_library)

add_executable(example_judge_softmax "${PROJECT_SOURCE_DIR}/examples/library/judge_softmax.c")
target_link_libraries(example_judge_softmax PRIVATE rowcert_library m)
add_test(NAME harness/library/example COMMAND example_judge_softmax)
