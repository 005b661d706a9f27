/* The families of hypotheses. Each recomputes the row with a fault, and adds what fits. */
#ifndef HARNESS_DIAGNOSE_HYPOTHESES_H
#define HARNESS_DIAGNOSE_HYPOTHESES_H

#include "harness/diagnose/causes.h"
#include "harness/diagnose/model.h"

typedef struct {
    failed_row seen;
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

typedef void hypothesis(ranking *list, const inquiry *row);

hypothesis consider_conventions, consider_prescaling, consider_depth, consider_class; /* claims.c */
hypothesis consider_masks, consider_padding, consider_laundering; /* specials.c */
hypothesis consider_shift, consider_partial_maximum;              /* maximum.c */
hypothesis consider_omissions, consider_repeats;                  /* coverage.c */
hypothesis consider_rescaling, consider_overflow, consider_offset, consider_narrow_sum; /* sums.c */
hypothesis consider_rounding, consider_exponential; /* rounding.c */
hypothesis consider_floor, consider_scale, consider_narrow_input,
    consider_misplacing;                                                        /* elements.c */
hypothesis consider_log_softmax, consider_log_base;                             /* logarithms.c */
hypothesis consider_ties, consider_search, consider_comparison, consider_index; /* indices.c */

/* Tries them all on one row that the judge failed. False if memory is short. */
bool hypotheses_try(ranking *list, const contract *claim, const batch *row, const failure *wrong);

#endif
