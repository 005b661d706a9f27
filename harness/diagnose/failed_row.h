/* One failing row, decoded and summed once for all the hypotheses. Nothing here decides a verdict,
 * so plain double arithmetic serves. */
#ifndef HARNESS_DIAGNOSE_FAILED_ROW_H
#define HARNESS_DIAGNOSE_FAILED_ROW_H

#include "harness/judge/chunk.h"

/* The state of some of a row's terms. A NaN or +inf among them makes the sum NaN. */
typedef struct {
    double max, sum;
    size_t at; /* where the maximum is, by the declared rule for ties */
} partial;

#define PARTIAL_EMPTY ((partial){-INFINITY, 0, 0})

typedef struct {
    const contract *claim;
    const batch *row;
    const failure *wrong;
    op_id op;
    const char *noun; /* what a term is: "column", "state" or "part" */

    /* The terms weight * e^x. An empty one has x = -inf. For argmax, x is the entry's rank. */
    size_t count;
    double *x;
    double *weight;   /* NULL: all 1 */
    partial earlier;  /* flash_update's earlier state; otherwise empty */
    partial whole;    /* of everything */
    partial *blocks;  /* of each PARTIAL_TERMS terms */
    size_t masked;    /* terms that are -inf or empty */
    size_t first_nan; /* `count` if there is none */
    double least;     /* of the x above -inf */

    double *got[SLOT_COUNT]; /* the outputs; a log-sum-exp is in natural units */
    slot_id main;            /* the output that the sum goes into */
    format_limits limits[SLOT_COUNT];

    /* What the claim allows, though never less than f32 arithmetic needs. */
    arithmetic steps;
    double sum_error, term_error; /* relative */
    double underflow;             /* absolute, of one term */

    oracle *truth;
} failed_row;

enum { PARTIAL_TERMS = 16 };

/* failed_row_free() them in either case. False if memory is short. */
bool failed_row_read(failed_row *seen, const contract *claim, const batch *row,
                     const failure *wrong);
void failed_row_free(failed_row *seen);

partial partial_merge(const failed_row *seen, partial left, partial right);

/* The state of terms `first` up to `end`. */
partial partial_of(const failed_row *seen, size_t first, size_t end);

/* It has a live term, and no NaN or +inf. */
static inline bool failed_row_is_ordinary(const failed_row *seen) {
    return isfinite(seen->whole.max) && !isnan(seen->whole.sum);
}

static inline bool failed_row_is_masked(const failed_row *seen) {
    return seen->whole.max == -INFINITY && !isnan(seen->whole.sum);
}

typedef struct {
    char text[96];
} phrase_of_terms;

/* As in "column 3" or "parts 0 to 7". */
phrase_of_terms name_terms(const failed_row *seen, size_t first, size_t end);

/* Whether the main output is `value` throughout, which may be NaN. */
bool main_output_is(const failed_row *seen, double value);

/* Adds `value` to the `count` that are noted, unless it is among them or there are `most`. Returns
 * the new count. */
size_t note_distinct(double *noted, size_t count, size_t most, double value);

/* Whether the judge passes `row` under `claim`. `truth` is NULL or the oracle of its inputs. */
bool judge_passes(const contract *claim, const batch *row, oracle *truth);

#endif
