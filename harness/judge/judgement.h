/* What the judge finds. */
#pragma once

#include "harness/judge/figures.h"

typedef enum {
    VERDICT_PASS,
    VERDICT_FAIL,
    VERDICT_INCONCLUSIVE,
    VERDICT_SKIPPED,
    VERDICT_COUNT
} verdict_id;

extern const char *const verdict_names[VERDICT_COUNT];

typedef enum {
    /* Found by the judge: these have a place and values. */
    FAILURE_SPECIAL,    /* a special value is missing, or stands where a number belongs */
    FAILURE_VALUE,      /* a result is outside its bound */
    FAILURE_SHAPE,      /* no common factor explains the row */
    FAILURE_NORMALIZER, /* one does, but it is too far from 1 */
    FAILURE_INDEX,
    /* Found by the runner. */
    FAILURE_UNWRITTEN,
    FAILURE_OUT_OF_BOUNDS,
    FAILURE_INPUT_CHANGED,
    FAILURE_UNREPEATABLE,
    FAILURE_REFUSED,
    FAILURE_DEVICE_ERROR,
    FAILURE_CRASH,
    FAILURE_TIMEOUT,
    FAILURE_COUNT
} failure_id;

extern const char *const failure_names[FAILURE_COUNT];

typedef struct {
    failure_id kind;
    char text[320];  /* what is wrong, in a sentence; may hold a plugin's own words */
    bool has_values; /* the fields below are set */
    tensor_id tensor;
    uint64_t row, column;
    bool has_input;                /* the result belongs to one input element */
    uint64_t input, expected, got; /* bits */
    double error_ulp, bound_ulp;   /* NaN where they do not apply */
    double factor; /* the common factor that fits the row, or its other elements; or NaN */
} failure;

/* Why rows were inconclusive. Each is 0 if it was the reason for none. */
typedef struct {
    uint64_t length; /* the shortest row that was too long: along the axis of its sum */
    double maximum;  /* the least |m| that was too large for the bound of a prescaled kernel, or of
                        the stage */
} inconclusive_from;

/* How many rows' estimates the reference has confirmed. */
typedef struct {
    uint64_t whole, in_part;
} confirmation;

/* Gathers the verdicts of any number of rows. */
typedef struct {
    uint64_t rows, failed_rows, inconclusive_rows;
    uint64_t unclaimed_rows; /* beyond the magnitude that is claimed, and not judged */
    inconclusive_from unjudged;
    accuracy_id strictest; /* the strictest class that no row fails */
    figures figures;
    profile profile;
    bool omits_plot;       /* of errors by distance, which only a report's files show */
    failure first_failure; /* if failed_rows > 0 */
    struct {
        bool is_found;
        uint64_t row;
        size_t column;
        double share;
    } nearest;              /* its bound, of the rows that pass and are not special */
    bool is_by_reference;   /* every row was */
    confirmation confirmed; /* otherwise */
} judgement;

/* Fails if a row does; otherwise skipped if a row is not claimed, or inconclusive if one is. */
verdict_id judgement_verdict(const judgement *found);
