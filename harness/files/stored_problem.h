/* A problem whose tensors stay in files. */
#pragma once

#include "harness/files/readings.h"
#include "harness/files/tensor.h"
#include "harness/judge/result.h"

typedef struct {
    problem posed;
    shape form; /* of the leading input */
    int axis;   /* of the columns in it; under OP_QUERIES, its last */
    stored_tensor tensors[MOST_TENSORS];
    bool is_of_a_suite;
    bool omits_plot;
} stored_problem;

/* Adds declarations to a claim. Claims about memory are refused, since files cannot show them. */
bool stored_declare(contract *claim, const char *declares, reason *why);

/* "softmax.files.bf16", or with `family` in place of "files". free() it. */
char *stored_kernel_name(const char *family, const signature *kind);

/* Adds a kernel of that name, with room for its cases. NULL if memory is short. */
kernel_result *stored_add_kernel(run_result *result, const char *family, const contract *claim,
                                 size_t most_cases, reason *why);

/* The shape that a tensor must have, once the problem is measured. */
shape stored_shape(const stored_problem *files, tensor_id tensor);

/* Sets the sizes from the leading input's shape. A negative axis counts from the last. k is
 * the main output's `results` for each row, or all of them if there is no row. */
bool stored_measure(stored_problem *files, const shape *leading, int axis, uint64_t results,
                    reason *why);

/* Under OP_QUERIES, from [..., heads, queries, dim] and [..., key heads, keys, dim]. */
bool stored_measure_heads(stored_problem *files, const shape *queries, const shape *keys,
                          reason *why);

/* Takes a tensor if it has the right shape, extents of 1 apart, or is a term that broadcasts. Its
 * type is the caller's care. */
bool stored_attach(stored_problem *files, tensor_id tensor, const stored_tensor *stored,
                   reason *why);

/* Judges a few rows at a time. */
bool stored_judge(readings_verdict *verdict, const stored_problem *files, reason *why);

/* given_conclude(), for these files. */
bool stored_record(case_result *result, profile *total, const stored_problem *files,
                   judgement *found, const char *kernel, reason *why);
