/* Tensors with an operation and claims, wherever they come from: a suite, a reproducer, files, the
 * C library or Python. Whether they are valid, and within the claims, is decided here alone. */
#pragma once

#include "harness/judge/contract.h"

typedef struct {
    contract claim;
    batch data;    /* of the claim's kind. Tensors that stay in files are not in it. */
    bool is_given; /* its results were computed elsewhere, so rowcert launches nothing */
    /* How it is launched, as in a case_spec. With the id, the seed decides where a chain is cut. */
    char id[CASE_ID_SIZE];
    unsigned placement;
    size_t chain_steps;
    uint64_t launch_rows, seed;
    bool is_launched_once;
} problem;

/* A case's problem, without tensors so far. */
problem problem_of_case(const contract *claim, const case_spec *spec, uint64_t seed);

/* A problem for given results, without sizes so far. Dense tensors cannot show that claims about
 * memory are met, so it has none. If `dropped` is given, it is set to one
 * that `claim` has, or to NULL. */
problem problem_given(const contract *claim, const char **dropped);

/* Says which tensors are at hand, a bit for each, and so whether the optional inputs are. Returns
 * the first tensor that is needed and missing, or NO_TENSOR. */
tensor_id problem_provide(problem *posed, unsigned at_hand);

/* Whether the operation can be asked these sizes, launched this way. */
bool problem_validate(const problem *posed, reason *why);

/* NULL if it is within its claim; otherwise the limit that leaves it out, such as "width". */
const char *problem_excluded(const problem *posed);

/* The rows, and the widest input's values, that it takes on the device, in one launch or several.
 */
uint64_t problem_rows(const problem *posed);
double problem_elements(const problem *posed);

/* The names of the PLACED_ flags, lowest first. Ends with NULL. */
extern const char *const placement_names[];
