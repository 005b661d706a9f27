add_library(unlisted_plugin MODULE harness/diagnose/unlisted_plugin.c)
target_link_libraries(unlisted_plugin PRIVATE rowcert_plugin rowcert_vectors m)
set_target_properties(unlisted_plugin PROPERTIES PREFIX "")
