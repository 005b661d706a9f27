# Rewrites the published vectors in FOLDER with the program TOOL. A failure leaves a file as it was.

function(publish path)
    execute_process(COMMAND "${TOOL}" ${ARGN} OUTPUT_VARIABLE text COMMAND_ERROR_IS_FATAL ANY)
    file(WRITE "${FOLDER}/${path}" "${text}")
endfunction()

publish(manifest.txt manifest)
file(STRINGS "${FOLDER}/manifest.txt" lines REGEX "smoke\\..*\\.f32\\.goldens")
list(FILTER lines EXCLUDE REGEX "\\.attention\\.") # its cases are too large to be read
foreach(line IN LISTS lines)
    string(REGEX REPLACE ".*smoke\\.([a-z_]+)\\..*" "\\1" op "${line}")
    publish(golden/${op}.json golden ${op})
endforeach()
