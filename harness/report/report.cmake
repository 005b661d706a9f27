# report.html carries its style sheet, so the program does.
set(style "${CMAKE_CURRENT_LIST_DIR}/style.css")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${style}")
file(READ "${style}" bytes HEX)
string(REGEX REPLACE "(..)" "0x\\1," bytes "${bytes}")
file(CONFIGURE OUTPUT "${CMAKE_CURRENT_BINARY_DIR}/report/report_style.inc" CONTENT "${bytes}\n")
set_property(SOURCE "${CMAKE_CURRENT_LIST_DIR}/html.c" APPEND PROPERTY INCLUDE_DIRECTORIES
             "${CMAKE_CURRENT_BINARY_DIR}/report")
