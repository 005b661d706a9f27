set_tests_properties(proofs/mpfr_contracts PROPERTIES LABELS proof)

# Proofs read the sources and not the build, so the sanitized build would only repeat them.
if(ROWCERT_SANITIZE)
    return()
endif()

set(gate Python3::Interpreter -B "${PROJECT_SOURCE_DIR}/proofs/gate.py")
add_test(NAME proofs/gate COMMAND ${gate})
add_test(NAME proofs/smoke COMMAND ${gate} --smoke)
add_test(NAME proofs/planted_bugs.py
         COMMAND Python3::Interpreter -B "${CMAKE_CURRENT_SOURCE_DIR}/run_pytest.py"
                 "${CMAKE_CURRENT_LIST_DIR}/planted_bugs.py")
set_tests_properties(proofs/gate proofs/smoke proofs/planted_bugs.py
                     PROPERTIES LABELS proof SKIP_RETURN_CODE 77 TIMEOUT 3600)
set_tests_properties(proofs/gate PROPERTIES COST 1000) # longest first
set_property(TEST proofs/smoke proofs/planted_bugs.py APPEND PROPERTY LABELS slow)
