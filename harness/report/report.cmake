# report.html carries its style sheet, so the program does.
set(style "${CMAKE_CURRENT_LIST_DIR}/style.css")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${style}")
file(READ "${style}" bytes HEX)
string(REGEX REPLACE "(..)" "0x\\1," bytes "${bytes}")
file(CONFIGURE OUTPUT "${CMAKE_CURRENT_BINARY_DIR}/report/report_style.inc" CONTENT "${bytes}\n")
set_property(SOURCE "${CMAKE_CURRENT_LIST_DIR}/html.c" APPEND PROPERTY INCLUDE_DIRECTORIES
             "${CMAKE_CURRENT_BINARY_DIR}/report")

# The man page is made from the program's --help, which a cross build cannot run.
if(NOT CMAKE_CROSSCOMPILING)
    set(manual "${PROJECT_SOURCE_DIR}/harness/command/manual")
    add_custom_command(OUTPUT "${PROJECT_BINARY_DIR}/rowcert.1"
                       COMMAND sh "${manual}/manual.sh" "$<TARGET_FILE:rowcert>"
                               "${PROJECT_BINARY_DIR}/rowcert.1"
                       DEPENDS rowcert "${manual}/manual.sh" "${manual}/manual.awk" VERBATIM)
    add_custom_target(rowcert_manual ALL DEPENDS "${PROJECT_BINARY_DIR}/rowcert.1")
endif()
