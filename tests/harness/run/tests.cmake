add_library(unruly_plugin MODULE harness/run/unruly_plugin.c)
target_compile_definitions(unruly_plugin PRIVATE _GNU_SOURCE)
target_link_libraries(unruly_plugin PRIVATE rowcert_plugin m)
set_target_properties(unruly_plugin PROPERTIES PREFIX "")
