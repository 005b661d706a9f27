/* The families of hypotheses. Each recomputes the row with a fault, and adds what fits. */
#ifndef HARNESS_DIAGNOSE_HYPOTHESES_H
#define HARNESS_DIAGNOSE_HYPOTHESES_H

#include "harness/diagnose/model.h"
#include "harness/diagnose/suspects.h"

typedef struct {
    clues seen;
    bool truth_fits; /* the error is too slight for a wrong state to be told from the right one */
    bool sum_alone;  /* see model_sum_alone() */
    interval log_factor; /* if sum_alone */
} inquiry;

/* So many different results that all fit are no coincidence. */
enum { CONVINCING = 6 };

/* The logarithm of the factor by which the sum is off, and how closely the outputs tell it. */
static inline double inquiry_error(const inquiry *row) {
    return (row->log_factor.low + row->log_factor.high) / 2;
}

static inline double inquiry_doubt(const inquiry *row) {
    return (row->log_factor.high - row->log_factor.low) / 2 + row->seen.sum_error;
}

/* How much it means that a wrong state fits. Dozens are tried, so one can by chance unless the
 * outputs tell the sum far more closely than it is off. */
fit inquiry_weigh(const inquiry *row, partial state);

typedef void hypothesis(suspects *list, const inquiry *row);

hypothesis suspect_conventions, suspect_prescaling, suspect_depth, suspect_class;   /* claims.c */
hypothesis suspect_masks, suspect_padding, suspect_laundering;                      /* specials.c */
hypothesis suspect_shift, suspect_partial_maximum;                                  /* maximum.c */
hypothesis suspect_omissions, suspect_repeats;                                      /* coverage.c */
hypothesis suspect_rescaling, suspect_overflow, suspect_offset, suspect_narrow_sum; /* sums.c */
hypothesis suspect_rounding, suspect_exponential;                                   /* rounding.c */
hypothesis suspect_floor, suspect_scale, suspect_narrow_input, suspect_misplacing;  /* elements.c */
hypothesis suspect_log_softmax, suspect_log_base;                           /* logarithms.c */
hypothesis suspect_ties, suspect_search, suspect_comparison, suspect_index; /* indices.c */

/* Tries them all on one row that the judge failed. False if memory is short. */
bool hypotheses_try(suspects *list, const contract *claim, const batch *row, const failure *wrong);

#endif
