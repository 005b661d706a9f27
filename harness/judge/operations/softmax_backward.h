/* The rules that the backward passes share. docs/training.md derives the bound. */
#pragma once

#include "harness/judge/rules.h"
#include "vectors/operations/softmax_backward.h"

void backward_estimate(row_truth *truth, const batch *data, double *work);
bound backward_bound(tensor_id tensor, const arithmetic *steps, const row_facts *facts);
const char *backward_explain(const batch *row);

#define BACKWARD_RULES                                                                             \
    {                                                                                              \
        .arrays = {[BACKWARD_DX] = WITH_DISTANCE | WITH_MAGNITUDE | WITH_MASS | WITH_ERRORS},      \
        .estimate = backward_estimate, .bound = backward_bound, .explain = backward_explain        \
    }
