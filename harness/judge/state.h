/* What the rules of operations that give a state (m, s) share. */
#pragma once

#include "harness/judge/rules.h"
#include "harness/judge/terms.h"

/* Gives a state the maximum that a survey understands: -inf if it is empty, NaN if it is broken. */
void state_tidy(double *maximum, double *sum);

/* Surveys `count` maxima and fills `term` and `distance` whatever they are. */
void state_find_terms(row_truth *truth, const signature *kind, double *term, double *distance,
                      const double *x, size_t count);

/* Lowers the grain so that it divides a state's sum too. */
void state_fit_grain(row_facts *facts, double sum);

/* Sets the true maximum and sum from the terms. */
void state_set(row_truth *truth, const operation *op, const double *term, size_t count);

bound state_bound(tensor_id output, const arithmetic *steps, const row_facts *facts);
const char *state_explain(const batch *row);
