/* The two ways to judge results from files. Both fill `result`; run_result_free() it in either
 * case. False means that a file is unreadable, ambiguous or inconsistent. What the user should know
 * about how the files were read goes to `notes`. */
#pragma once

#include "harness/files/own_files.h"
#include "harness/judge/selection.h"

bool check_own_files(run_result *result, const own_request *request, FILE *notes, reason *why);

typedef struct {
    const char *vectors, *results; /* folders */
    const char *name;              /* of the kernels in the report; may be NULL */
    selection chosen;              /* its filters and declarations; the suite is the folder's */
} vectors_request;

bool check_vectors(run_result *result, const vectors_request *request, FILE *notes, reason *why);
