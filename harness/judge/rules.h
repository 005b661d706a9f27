/* How each operation is judged: a quick estimate of its results, and their bounds. */
#ifndef HARNESS_JUDGE_RULES_H
#define HARNESS_JUDGE_RULES_H

#include "harness/judge/arithmetic.h"

typedef enum {
    EXPECT_NUMBER,       /* the truth, within the bound; NaN and infinities as they are */
    EXPECT_NONNEGATIVE,  /* and never below zero */
    EXPECT_LOGARITHM,    /* a number whose ULPs say little below 1 */
    EXPECT_WEIGHTED,     /* a number; for an infinity NaN will do, as its weight may underflow */
    EXPECT_COPY,         /* one of the inputs */
    EXPECT_EMPTY_MAX,    /* -inf, or the lowest finite value */
    EXPECT_ANY_INFINITY, /* of either sign */
    EXPECT_NOTHING
} expectation;

/* An output must be the rounding of c * y * e^t + a, with y the true value, d its distance, and
 *   |t| <= relative + relative_per_distance * d
 *   |a| <= absolute + absolute_per_distance * d + absolute_per_mass * mass
 *   |log c| <= common, for one c that serves the whole row.
 * Where y has a magnitude of its own, e^t - 1 is taken of that. */
typedef struct {
    expectation expect;
    double relative, relative_per_distance;
    double absolute, absolute_per_distance, absolute_per_mass;
    double common;
    double normalizer; /* the share of all this that the sum causes; see bound_is_conclusive() */
} bound;

/* A normalizer that may be off by more than 25% says nothing. */
static inline bool bound_is_conclusive(const bound *limit) {
    return limit->normalizer <= 0.22314355131420976; /* log 1.25 */
}

enum { WITH_DISTANCE = 1, WITH_MAGNITUDE = 2, WITH_MASS = 4 };

typedef struct {
    slot_id main;                /* the output that shows what became of a special row */
    unsigned arrays[SLOT_COUNT]; /* which optional arrays each truth_slot has */
    /* Fills the facts and arrays of `truth` from the one row of `data`. `work` holds 4 * (n + 1)
     * doubles, n the larger of columns and parts. */
    void (*estimate)(row_truth *truth, const batch *data, double *work);
    bound (*bound)(slot_id slot, const arithmetic *steps, const row_facts *facts);
    /* A column of y needs no other column of x, and has a magnitude. */
    bool has_separate_columns;
} rules;

extern const rules softmax_rules, log_softmax_rules, logsumexp_rules;
extern const rules normalizer_rules, merge_rules, flash_update_rules, merge_attention_rules;

/* NULL for argmax, which has no arithmetic: see argmax.h. */
const rules *rules_of(op_id op);

/* The bound of m + log s in natural units, which merge_attention shares with logsumexp. */
bound logsumexp_bound(const arithmetic *steps, const row_facts *facts, double depth);

#endif
