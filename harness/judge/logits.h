/* The logit stage in doubles, with the error that a kernel's own steps may add. */
#pragma once

#include "harness/judge/truth.h"
#include "vectors/stage.h"

/* Each array has room for a value a column, and one more. */
typedef struct {
    double *z;
    double *rest;                    /* what a double cannot hold of z; may be NULL */
    double *full_error, *half_error; /* see stage_facts; both may be NULL */
    bool holds_scores; /* x is z, and has a rest and errors of its own in the other arrays */
} logit_arrays;

/* Fills the arrays, and then the place after the last column with the sink. Returns what is known
 * so far of the facts, and in *size that of the largest logit which no mask has filled. */
stage_facts logits_find(const logit_arrays *found, double *size, const stage_row *stage,
                        const signature *kind);

/* For results that depend on differences of logits alone. Where a lone logit is so large that its
 * error would leave the row without a bound, that error is charged to the others: m is that very
 * logit, however it was rounded. */
void logits_count_from_top(const logit_arrays *found, const double *distance, size_t count,
                           size_t top);

/* Completes facts->stage, given the distance and the term of each of `count` logits, and widens the
 * margin by the estimate's own errors in the stage. */
void logits_summarize(row_truth *truth, const signature *kind, const logit_arrays *found,
                      const double *distance, const double *term, size_t count);

/* The error of the cap's tanh, for one logit whose other steps are exact but for the scale. */
double logits_tanh_error(const signature *kind, double full_unit, double half_unit);

/* The facts of a row's logits, as far as special values go. None is, if memory is short. */
row_facts logits_survey(const batch *row);
