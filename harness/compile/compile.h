/* Builds CUDA or HIP source into a plugin, for the CPU executor or for a card. */
#pragma once

#include "harness/compile/program.h"

typedef struct {
    const char *backend; /* one of target_backends */
    char *const *files;  /* both lists end with NULL */
    char *const *flags;  /* for the compiler */
    const char *output;
    const char *depfile; /* gets make's rules for the output; NULL for none */
    bool has_worst_intrinsics;
} compile_request;

/* The compiler's own messages go to standard error. */
compile_status compile_plugin(const compile_request *request, reason *why);
