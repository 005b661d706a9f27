/* Which kernels and cases to take. */
#pragma once

#include "harness/base/text.h"
#include "vectors/case.h"

/* NULL takes all. */
typedef struct {
    const char *kernel_glob, *case_glob, *op, *dtype;
    const char *declares; /* overrides what each kernel declares; see contract_parse() */
    suite_id suite;
    uint64_t seed;
} selection;

/* With `kernel` NULL, the kernel's name is not looked at. */
static inline bool selection_takes(const selection *chosen, const char *kernel,
                                   const signature *kind) {
    return (kernel == NULL || text_matches(chosen->kernel_glob, kernel)) &&
           text_matches(chosen->op, kind->op->name) &&
           text_matches(chosen->dtype, dtypes[kind->format].name);
}
