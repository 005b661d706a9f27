/* How far a pass reaches, where some cases are inconclusive. */
#pragma once

#include "harness/report/sentence.h"

/* Each limit is 0 where there is none. */
typedef struct {
    json_int_t columns, parts; /* the longest that passed, below the shortest that was too long */
    double maximum;            /* the least |m| that was too large; a pass holds below it */
} reach;

/* False if no case passed within the limits, so that there is no pass to state. */
bool reach_of_cases(reach *limits, const json_t *cases);

bool reach_put(json_t *kernel, const reach *limits);
reach reach_of_kernel(const json_t *kernel);
bool reach_is_limited(const reach *limits);

/* "pass", "pass to 7", "pass to 8 parts" or "pass |max|<1.2e+06". */
phrase reach_cell(const reach *limits);

/* Appends ", so it passes up to 7 columns" or the like, if there is a limit. */
void reach_tell(sentence *words, const reach *limits);

/* The size of the finite logits that a kernel claims, or 0 for any. */
double kernel_magnitude(const json_t *kernel);
