/* The error of each step in each accuracy class, and of the sums built from those steps.
 * docs/bounds.md derives them, and proofs/bounds/ proves the constants.
 *
 * A relative error t stands for a factor between e^-t and e^t. Such errors add exactly, so no
 * term of higher order is left out. */
#pragma once

#include "harness/judge/truth.h"

/* All errors are zero in the class `exact`. */
typedef struct {
    /* Relative errors. */
    double rounding;     /* of an addition or a product */
    double per_distance; /* of e^(x-m), for each unit of m-x */
    double exponential;  /* of e^(x-m), besides */
    double staging;      /* of passing it through the storage format */
    double division;
    double logarithm;
    double per_maximum;          /* of scaling before subtracting, for each unit of |m| */
    double step;                 /* of folding one term or state into a running sum */
    double addition;             /* of adding one more addend to a sum */
    double full_unit, half_unit; /* the roundoffs of the logit stage */
    double narrowing;            /* of rounding a finished f32 sum to 16 bits */
    /* Absolute errors. */
    double logarithm_near_one;
    double exponential_underflow;
    double rounding_underflow;
    double staging_underflow;
    double reciprocal_underflow;
    double flushing; /* what a step loses if it flushes a subnormal */
    double epsilon;
    double largest; /* beyond which a step of the logit stage overflows */
    /* Up to how many equal terms a sum holds exactly, and so does a term or a narrowed sum. */
    double exact_sums, exact_terms;

    const contract *claim;
    size_t chain_steps; /* nonzero: the result went through so many calls */
} arithmetic;

/* The worst of the formats of 16 bits that the kernel reads or writes its elements in. */
typedef struct {
    double u, least, largest; /* u is 0 if there is none */
} half_format;

half_format arithmetic_half(const signature *kind);

arithmetic arithmetic_of(accuracy_id accuracy, const contract *claim, size_t chain_steps);

typedef struct {
    double relative;
    double absolute;
} error_bound;

/* What the errors of a row's logits amount to. */
typedef struct {
    double sum;        /* relative, of the sum of their exponentials */
    double near;       /* absolute, of any that could be taken for the maximum */
    bool is_unbounded; /* they may overflow, or be so far off that nothing can be said */
} logit_errors;

logit_errors arithmetic_logits(const arithmetic *steps, const row_facts *facts);

/* For each unit of m-x, the error of multiplying by the scale after subtracting. */
double arithmetic_late_scale(const arithmetic *steps, const row_facts *facts);

/* How far from the maximum the value may be that the kernel subtracts. */
double arithmetic_shift(const arithmetic *steps, const row_facts *facts);

/* The most steps that any term passes on its way into the sum. */
double arithmetic_depth(const arithmetic *steps, const row_facts *facts);

/* How far a term can be from the maximum before it underflows in any format. */
double arithmetic_farthest(const signature *kind);

/* Of one e^(x-m), without what grows with m-x. */
error_bound arithmetic_term(const arithmetic *steps, const row_facts *facts);

/* Of the row's sum, with `depth` steps. */
error_bound arithmetic_sum(const arithmetic *steps, const row_facts *facts, double depth);

/* What the computed sum cannot leave, whatever the order of its steps and their number. */
span arithmetic_sum_limits(const arithmetic *steps, const row_facts *facts);

/* The same for its natural logarithm. */
span arithmetic_logarithm_limits(const arithmetic *steps, const row_facts *facts);

/* The sum's error as one relative error, for a sum that is at least 1. */
double arithmetic_normalizer(const arithmetic *steps, const row_facts *facts, double depth);

/* The absolute error of the natural logarithm of a sum whose relative error is `normalizer`. */
double arithmetic_logarithm(const arithmetic *steps, const row_facts *facts, double normalizer);
