# Which cards to build for, unless the user says. A wheel is never built for one machine.

# The cards that are present. With none, machine code for each generation since Turing that the
# toolkit knows, and the newest one's PTX for cards to come.
function(rowcert_choose_cuda_architectures result)
    execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader
                    OUTPUT_VARIABLE present RESULT_VARIABLE failed ERROR_QUIET)
    execute_process(COMMAND "${CMAKE_CUDA_COMPILER}" --list-gpu-code OUTPUT_VARIABLE known)
    string(REPLACE "." "" present "${present}")
    string(REGEX MATCHALL "[0-9]+" present "${present}")
    string(REGEX MATCHALL "[0-9]+" known "${known}")
    set(wanted 75 80 90 100 110 120)
    if(NOT failed AND present AND NOT SKBUILD)
        set(wanted ${present})
    endif()
    set(chosen "")
    foreach(card IN LISTS wanted)
        if(card IN_LIST known)
            list(APPEND chosen ${card}-real)
            set(newest ${card})
        endif()
    endforeach()
    if(NOT chosen) # a card that is newer than the toolkit
        set(newest 75)
    endif()
    list(REMOVE_DUPLICATES chosen)
    set(${result} ${chosen} ${newest}-virtual PARENT_SCOPE)
endfunction()

# The cards that are present, as AMD's driver lists them: 90402 is gfx942. With none, each of the
# usual cards that this hipcc can build for.
function(rowcert_choose_hip_architectures result topology)
    file(GLOB nodes "${topology}/nodes/*/properties")
    set(chosen "")
    foreach(node IN LISTS nodes)
        file(STRINGS "${node}" line REGEX "^gfx_target_version [1-9]")
        if(line MATCHES "([0-9]+)([0-9][0-9])([0-9][0-9])$" AND NOT SKBUILD)
            math(EXPR rest "0x100 + (1${CMAKE_MATCH_2} - 100) * 16 + 1${CMAKE_MATCH_3} - 100"
                 OUTPUT_FORMAT HEXADECIMAL)
            string(SUBSTRING "${rest}" 3 2 rest)
            list(APPEND chosen gfx${CMAKE_MATCH_1}${rest})
        endif()
    endforeach()
    if(NOT chosen)
        set(trial "${CMAKE_CURRENT_BINARY_DIR}/empty.hip")
        file(WRITE "${trial}" "#include <hip/hip_runtime.h>\n__global__ void empty() {}\n")
        foreach(card gfx90a gfx942 gfx950 gfx1030 gfx1100 gfx1201)
            execute_process(COMMAND "${CMAKE_COMMAND}" -E env HIP_PLATFORM=amd "${ROWCERT_HIPCC}"
                                    --offload-arch=${card} -c "${trial}" -o "${trial}.o"
                            RESULT_VARIABLE failed OUTPUT_QUIET ERROR_QUIET)
            if(NOT failed OR card STREQUAL gfx90a) # so that a broken hipcc says what is wrong
                list(APPEND chosen ${card})
            endif()
        endforeach()
    endif()
    list(REMOVE_DUPLICATES chosen)
    set(${result} ${chosen} PARENT_SCOPE)
endfunction()
