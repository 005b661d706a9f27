# Fails unless TOOL makes the lines of MANIFEST whose keys match GLOB, which has no wildcard but *.

execute_process(COMMAND "${TOOL}" manifest "${GLOB}" OUTPUT_VARIABLE made
                COMMAND_ERROR_IS_FATAL ANY)
string(REPLACE "." "\\." pattern "${GLOB}")
string(REPLACE "*" ".*" pattern "${pattern}")
file(STRINGS "${MANIFEST}" published REGEX "^[0-9a-f]+  ${pattern}$")
list(JOIN published "\n" published)
if(NOT made STREQUAL "${published}\n")
    message(NOTICE "Published:\n${published}\nMade by this build:\n${made}")
    message(FATAL_ERROR "The vectors have changed. If that is meant, run: "
                        "cmake --build build --target regenerate-vectors")
endif()
