/* How each operation is judged: a quick estimate of its results, and their bounds. */
#pragma once

#include "harness/judge/arithmetic.h"

typedef enum {
    EXPECT_NUMBER,         /* the truth, within the bound; NaN and infinities as they are */
    EXPECT_NONNEGATIVE,    /* and never below zero */
    EXPECT_LOGARITHM,      /* a number whose ULPs say little below 1 */
    EXPECT_WEIGHTED,       /* a number; for an infinity NaN will do, as its weight may underflow */
    EXPECT_GRADIENT,       /* a number; NaN and the infinities stand for each other */
    EXPECT_COPY,           /* one of the inputs */
    EXPECT_NEAR,           /* a number whose error is no figure: a maximum that is computed */
    EXPECT_BELOW_INFINITY, /* the maximum of an empty state, where it may be slack */
    EXPECT_EMPTY_MAX,      /* -inf, or the lowest finite value */
    EXPECT_ANY_INFINITY,   /* of either sign */
    EXPECT_FRACTION,       /* anything from 0 to 1 */
    EXPECT_SOME_SPECIAL,   /* a NaN or an infinity, in any place */
    EXPECT_NOTHING
} expectation;

/* An output must be the rounding of c * y * e^t + a, with y the true value, d its distance, and
 *   |t| <= relative + relative_per_distance * d
 *   |a| <= absolute + absolute_per_distance * d + absolute_per_mass * mass
 *   |log c| <= common, for one c that serves the whole row.
 * The error of y's own logit joins t, or for a logarithm a. Where y has a magnitude of its own, e^t
 * - 1 is taken of that. */
typedef struct {
    expectation expect;
    double relative, relative_per_distance;
    double absolute, absolute_per_distance, absolute_per_mass;
    double full_unit, half_unit; /* of the errors of logits, besides those of the arithmetic */
    double common;
    double normalizer; /* the share of all this that the sum causes; see bound_is_conclusive() */
    /* However wide all that is, the largest result is the rounding of a value within these. */
    bool has_limits;
    span limits;
} bound;

/* A normalizer that may be off by more than 25% says nothing. */
static inline bool bound_is_conclusive(const bound *limit) {
    return limit->normalizer <= 0.22314355131420976; /* log 1.25 */
}

enum { WITH_DISTANCE = 1, WITH_MAGNITUDE = 2, WITH_MASS = 4, WITH_ERRORS = 8 };
enum { WORK_ARRAYS = 8 };

typedef struct {
    unsigned arrays[MOST_TENSORS]; /* which optional arrays each output_truth has */
    /* Fills the facts and arrays of `truth` from the one row of `data`. `work` holds
     * WORK_ARRAYS * (n + 1) doubles, n the largest size of an axis besides the rows. */
    void (*estimate)(row_truth *truth, const batch *data, double *work);
    bound (*bound)(tensor_id output, const arithmetic *steps, const row_facts *facts);
    /* A column of the first output needs no other column of the inputs, and has a magnitude. */
    bool has_separate_columns;
    /* Optional. Notes the conventions that a judged row agrees with. */
    void (*note_conventions)(profile *seen, const batch *row, const row_facts *facts,
                             bool conclusive, bool fails);
    /* judge_batch(), in place of all the above, for an operation that gives indices. It confirms
     * its own estimates, if it uses any. */
    bool (*judge)(judgement *found, const contract *claim, const batch *data, oracle *truth,
                  reason *why);
    /* Optional. The special rule that decides a row, which holds its right results, in a sentence
     * or two. NULL if none applies. */
    const char *(*explain)(const batch *row);
} rules;

#define OPERATION(name) extern const rules name##_judging;
#include "vectors/operations/table.def"
#undef OPERATION

const rules *rules_of(const operation *op);
