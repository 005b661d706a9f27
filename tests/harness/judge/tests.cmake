add_library(wrong_mpfr MODULE harness/judge/wrong_mpfr.c)
target_compile_definitions(wrong_mpfr PRIVATE _GNU_SOURCE)
target_link_libraries(wrong_mpfr PRIVATE PkgConfig::MPFR ${CMAKE_DL_LIBS})
set_target_properties(wrong_mpfr PROPERTIES PREFIX "")

add_test(NAME harness/judge/oracle-slow COMMAND test_harness_judge_oracle slow)
set_tests_properties(harness/judge/oracle-slow PROPERTIES LABELS slow)
