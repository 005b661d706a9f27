add_library(report_sample_plugin MODULE "${CMAKE_CURRENT_LIST_DIR}/sample_plugin.c")
target_link_libraries(report_sample_plugin PRIVATE rowcert_plugin m)
set_target_properties(report_sample_plugin PROPERTIES PREFIX "")
