#include "reference/logsumexp.h"
#include "vectors/golden.h"
#include "vectors/plan.h"
#include "vectors/stage.h"

enum { X, Y = STAGED_OUTPUT };

static const char *golden(const golden_question *asked) {
    return golden_outcome(reference_logsumexp(asked->answers[Y], golden_format(asked, Y).format,
                                              asked->logits, asked->top));
}

static void plan_cases(planner *plan) {
    plan_rows(plan);
    if (plan->level == SUITE_STANDARD) { /* this is the one sum whose result tells NaN from +inf */
        plan_length(plan, &recipe_many_nans, 1, 1049603);
    }
}

const operation logsumexp_operation = {.name = "logsumexp",
                                       .summary = "m + log sum e^(x-m)",
                                       .tensors = {[X] = {"x", .axes = ROWS | COLUMNS},
                                                   STAGE_TENSORS,
                                                   [Y] = {"y", .axes = ROWS, .format = AS_OUTPUT}},
                                       .first_output = Y,
                                       .main = Y,
                                       .stage = STAGED_TERMS,
                                       .traits =
                                           OP_SUMS | OP_PLAIN_SUM | OP_LOGARITHM | OP_EMPTY_ROWS,
                                       .golden = golden,
                                       .plan = plan_cases};
