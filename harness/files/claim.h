/* The claim of a kernel that is seen only through files. */
#ifndef HARNESS_FILES_CLAIM_H
#define HARNESS_FILES_CLAIM_H

#include "harness/judge/result.h"

/* Adds declarations to a claim. Files hold dense rows from one launch, so claims about memory are
 * refused: a report would show them as met. */
bool claim_declare(contract *claim, const char *declares, reason *why);

/* "softmax.files.bf16", or with `family` in place of "files" if it is not NULL. free() it. */
char *claim_kernel_name(const char *family, op_id op, format_id format);

/* Sets what every result from files has in common, and makes room for its kernels. */
bool claim_start_result(run_result *result, size_t most_kernels, reason *why);

/* Adds a kernel with room for its cases. NULL if memory is short. */
kernel_result *claim_add_kernel(run_result *result, const char *family, const contract *claim,
                                size_t most_cases, reason *why);

#endif
