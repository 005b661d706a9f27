# The program and the library again, with one more operation. Only the files that read the table
# are compiled anew, which shows that no other knows the operations.
set(added "${PROJECT_BINARY_DIR}/added_operation")
set(readers vectors/operation.c harness/judge/rules.c harness/diagnose/hypotheses.c)
list(TRANSFORM readers PREPEND "${PROJECT_SOURCE_DIR}/")
add_library(added_operation OBJECT "${CMAKE_CURRENT_LIST_DIR}/scaled_softmax.c" ${readers})
target_include_directories(added_operation BEFORE PRIVATE "${CMAKE_CURRENT_LIST_DIR}")
target_link_libraries(added_operation PUBLIC rowcert_harness)

add_executable(added_program $<TARGET_OBJECTS:rowcert>)
add_library(added_library SHARED $<TARGET_OBJECTS:rowcert_library>)
add_library(added_plugin MODULE "${CMAKE_CURRENT_LIST_DIR}/plugin.c")
target_link_libraries(added_program PRIVATE added_operation)
target_link_libraries(added_library PRIVATE added_operation)
target_link_libraries(added_plugin PRIVATE rowcert_plugin rowcert_vectors)
target_link_options(added_library PRIVATE "LINKER:-z,nodelete")
set_target_properties(added_program added_library PROPERTIES OUTPUT_NAME rowcert SOVERSION 1)
set_target_properties(added_program added_library added_plugin PROPERTIES
                      RUNTIME_OUTPUT_DIRECTORY "${added}" LIBRARY_OUTPUT_DIRECTORY "${added}")
set_tests_properties(added_operation/routes.py PROPERTIES ENVIRONMENT "ROWCERT_BUILD=${added}")
