/* One failing query, worked out again in plain doubles with a fault put in. */
#pragma once

#include "harness/diagnose/causes.h"
#include "harness/judge/contract.h"
#include "vectors/operations/attention.h"

/* How a query might have been worked out. */
typedef struct {
    size_t key_head, sink_head;
    key_range keys;
    size_t dim;          /* so many dimensions count in a score */
    double scale_by;     /* a factor on the scale */
    int narrow;          /* one more than the format that scores are rounded to, or 0 */
    bool narrows_logits; /* after the stage, and not before */
    double fill;         /* the logit of hidden keys */
    double sinks;        /* how often the sink counts */
    key_range run;       /* these keys are left out */
    size_t tile;         /* nonzero: sums of so many keys are joined in another way */
    enum { JOINED_UNSCALED, JOINED_EVENLY, JOINED_BY_MAXIMUM, JOINED_BY_SUM } join;
} supposition;

typedef struct {
    const contract *claim;
    const batch *row;
    const failure *wrong;
    size_t head, query;
    supposition right;
    double *z, *weights;                      /* of each key of the row, as last supposed */
    double *got, *value, *magnitude, *vector; /* each has a dimension more, for the log-sum-exp */
    double *scale;       /* of each result: what its distances are measured in */
    double misfit;       /* of the right results */
    double sum, maximum; /* as last supposed */
} failed_query;

/* failed_query_free() it in either case. False if memory is short. */
bool failed_query_read(failed_query *seen, const contract *claim, const batch *row,
                       const failure *wrong);
void failed_query_free(failed_query *seen);

/* Sets the logits, and then the results. Both return what failed_query_misfit() does. */
double failed_query_suppose(failed_query *seen, supposition how);
/* The second alone, for a supposition with the same logits as the last. */
double failed_query_average(failed_query *seen, supposition how);

/* The results of the last supposition, had the accumulator been rounded after each tile. */
double failed_query_accumulate(failed_query *seen, size_t tile, format_id format);

/* How far the kernel's results are from `value`, beyond their rounding, at the worst. */
double failed_query_misfit(const failed_query *seen, const double *value);

/* A fault fits if it explains nearly all of the error. */
fit failed_query_fit(const failed_query *seen, double misfit);
