# Rewrites the published vectors in FOLDER with the program TOOL. A failure leaves a file as it was.

function(publish path)
    execute_process(COMMAND "${TOOL}" ${ARGN} OUTPUT_VARIABLE text COMMAND_ERROR_IS_FATAL ANY)
    file(WRITE "${FOLDER}/${path}" "${text}")
endfunction()

publish(manifest.txt manifest)
file(STRINGS "${FOLDER}/manifest.txt" lines REGEX "standard\\..*\\.f32\\.goldens")
foreach(line IN LISTS lines)
    string(REGEX REPLACE ".*standard\\.([a-z_]+)\\..*" "\\1" op "${line}")
    publish(golden/${op}.json golden ${op})
endforeach()
