/* A problem's values in a line of text. Each function appends to `text`. */
#pragma once

#include "harness/judge/judgement.h"
#include "harness/judge/problem.h"

/* As in "[0 x 4096, 100]", with "..." after `most` runs of equal values. */
void describe_values(char *text, size_t size, array values, size_t most);

/* The first inputs, and how they are launched; and the latter alone. */
void describe_problem(char *text, size_t size, const problem *posed);
void describe_launch(char *text, size_t size, const problem *posed);

/* As in "y[3] should be 0.25, and is 0.2". Nothing for a failure without values. */
void describe_failure(char *text, size_t size, const batch *data, const failure *wrong);
