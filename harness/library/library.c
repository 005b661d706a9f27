#include "harness/library/library.h"

#include <fenv.h>
#include <mpfr.h>

static _Thread_local fenv_t program_modes;

const char *rowcert_version(void) {
    return ROWCERT_VERSION;
}

reason *library_reason(void) {
    static _Thread_local reason why;
    return &why;
}

/* A launch may call the library in turn, so each thread counts how deep it is. */
static _Thread_local int depth;

void library_enter(void) {
#pragma omp parallel
    {
        if (depth++ == 0) {
            fegetenv(&program_modes);
        }
        fesetenv(FE_DFL_ENV);
    }
}

void library_leave(void) {
#pragma omp parallel
    {
        if (depth > 0 && --depth == 0) {
            fesetenv(&program_modes);
            /* MPFR keeps constants for each thread, and would lose them when it ends. */
            mpfr_free_cache2(MPFR_FREE_LOCAL_CACHE);
        }
    }
}

const char *library_launch(const char *(*launch)(const rowcert_call *), const rowcert_call *call) {
    int outer = depth;
    depth = 0;
    fesetenv(&program_modes);
    const char *error = launch(call);
    fegetenv(&program_modes);
    depth = outer;
    fesetenv(FE_DFL_ENV);
    return error;
}
