/* One failing row, decoded and summed once for all the hypotheses. Nothing here decides a verdict,
 * so plain double arithmetic serves. */
#pragma once

#include "harness/diagnose/causes.h"
#include "harness/diagnose/quantities.h"
#include "harness/judge/chunk.h"
#include "harness/judge/judge.h"

/* The state of some of a row's terms. A NaN or +inf among them makes the sum NaN. */
typedef struct {
    double max, sum;
    size_t at; /* where the maximum is, by the declared rule for ties */
} partial;

#define PARTIAL_EMPTY ((partial){-INFINITY, 0, 0})

typedef struct failed_row failed_row;
typedef struct experiments experiments;
struct lab;

/* Recomputes the row with a fault, and adds what fits. */
typedef void hypothesis(ranking *list, const failed_row *seen);

/* A state, with what is the same for every element that follows from it. */
typedef struct {
    partial state;
    double error, log_sum;
} normalizer;

/* Terms `first` up to `end`, of each `period` of them. */
typedef struct {
    size_t first, end, period;
} term_pattern;

/* How an operation's failures are diagnosed. All but the hypotheses are optional. */
typedef struct {
    /* Ends with NULL. Of those that fit, the first is named, so the lenient ones come last. */
    hypothesis *const *hypotheses;
    const char *noun; /* what a term is, if not a "column" */
    /* Makes the terms from `value`, where they are more than the logits as they stand. */
    void (*read)(failed_row *seen);
    /* What element `i` of y may be before it is rounded. */
    span (*element)(const failed_row *seen, const normalizer *by, size_t i);
    /* Whether the outputs besides a state's maximum and sum follow from `state`. */
    bool (*rest_fits)(const failed_row *seen, partial state);
    /* For results that a state does not decide: how well they fit the row without some terms, whose
     * state is `rest`. */
    fit (*weigh_without)(const failed_row *seen, term_pattern left_out, partial rest);
    /* In place of all the above, where the logits are in no tensor. As hypotheses_try(). */
    bool (*diagnose)(ranking *list, const contract *claim, const batch *row, const failure *wrong,
                     experiments *setup);
    /* Notes what probes show, in place of weights_measure(). */
    void (*measure)(struct lab *on);
    /* Adds what element `i` of an output may be made of, beyond the tensors and the row's state. */
    void (*list_quantities)(quantities *list, const failed_row *seen, tensor_id output, size_t i);
} fault_model;

struct failed_row {
    const contract *claim;
    const batch *row;
    const failure *wrong;
    const operation *op;
    const fault_model *model;
    format_id format;   /* the kernel's dtype */
    format_id y_format; /* of the first output */
    const char *noun;

    /* The terms weight * e^x. An empty one has x = -inf. In a search, x is the entry's rank. */
    size_t count;
    double *x;
    const double *weight; /* NULL: all 1 */
    partial earlier;      /* an earlier state or a sink; otherwise empty */
    partial whole;        /* of everything */
    partial *groups;      /* of each PARTIAL_TERMS terms */
    size_t masked;        /* terms that are -inf or empty */
    size_t first_nan;     /* `count` if there is none */
    double least;         /* of the x above -inf */

    double *value[MOST_TENSORS]; /* every tensor; a log-sum-exp is in natural units */
    const double *y;             /* the first output */
    tensor_id main;              /* the output that the sum goes into */
    format_limits limits[MOST_TENSORS];

    /* What the claim allows, though never less than f32 arithmetic needs. */
    arithmetic steps;
    double sum_error, term_error; /* relative */
    double underflow;             /* absolute, of one term */
    double logit_error; /* absolute, of those near the maximum; the two above include it */
    double far_error;   /* of the others, for each unit of their distance */

    oracle *truth;

    bool truth_fits; /* the error is too slight for a wrong state to be told from the right one */
    bool sum_alone;  /* see model_sum_alone() */
    span log_factor; /* if sum_alone */
};

enum { PARTIAL_TERMS = 16 };

/* failed_row_free() them in either case. False if memory is short. */
bool failed_row_read(failed_row *seen, const fault_model *model, const contract *claim,
                     const batch *row, const failure *wrong);
void failed_row_free(failed_row *seen);

/* Sets the allowances to those of this arithmetic. */
void failed_row_allow(failed_row *seen, arithmetic steps);

/* A state's maximum as a logit: -inf if it is empty, and NaN if it makes no sense. */
double state_logit(double max, double sum);

/* The `read` of an operation with OP_WEIGHTS. */
void failed_row_read_states(failed_row *seen);

/* The `list_quantities` of an operation that merges states or parts. */
void failed_row_list_merged(quantities *list, const failed_row *seen, tensor_id output, size_t i);

/* The state of the one term weight * e^x, which is at `at`. */
partial partial_term(double x, double weight, size_t at);

partial partial_merge(const failed_row *seen, partial left, partial right);

/* The state of terms `first` up to `end`. */
partial partial_of(const failed_row *seen, size_t first, size_t end);

/* Whether an index that is no column lies so near the row's end that it may be one of padding. */
static inline bool index_may_be_padding(int64_t index, size_t columns) {
    return index >= (int64_t)columns && (uint64_t)index < 2 * columns + 1024;
}

/* It has a live term, and no NaN or +inf. */
static inline bool failed_row_is_ordinary(const failed_row *seen) {
    return isfinite(seen->whole.max) && !isnan(seen->whole.sum);
}

static inline bool failed_row_is_masked(const failed_row *seen) {
    return seen->whole.max == -INFINITY && !isnan(seen->whole.sum);
}

typedef struct {
    char text[96];
} terms_name;

/* As in "column 3" or "parts 0 to 7". */
terms_name name_terms(const failed_row *seen, size_t first, size_t end);

/* Whether the main output is `value` throughout, which may be NaN. */
bool main_output_is(const failed_row *seen, double value);

/* Adds `value` to the `count` that are noted, unless it is among them or there are `most`. Returns
 * the new count. */
size_t note_distinct(double *noted, size_t count, size_t most, double value);
