/* What the judge knows of one row: its true results, and the facts that its bounds depend on. */
#pragma once

#include "harness/judge/judgement.h"
#include "reference/answer.h"

typedef struct {
    double low, high;
} span;

typedef struct {
    bool has_nan; /* or a state that makes no sense */
    bool has_plus_infinity;
    size_t length;    /* the terms of the sum: entries, states or parts */
    size_t live;      /* those that are not -inf or empty */
    size_t tile_live; /* the same without an earlier state, if the operation takes one */
    bool has_masked;  /* some logit is -inf */
    double maximum;
    double weight; /* the sum if no term were scaled down: `live`, or the states' sums */
    double sum;
    /* If every live term is at the maximum: the largest power of two, up to 1, that divides all
     * their weights. Otherwise 0. */
    double grain;
} row_facts;

static inline bool row_is_broken(const row_facts *facts) {
    return facts->has_nan || facts->has_plus_infinity;
}

static inline bool row_is_masked(const row_facts *facts) {
    return facts->live == 0 && !row_is_broken(facts);
}

static inline bool row_is_special(const row_facts *facts) {
    return row_is_broken(facts) || facts->live == 0;
}

/* One output of one row. Arrays that the operation has no use for are NULL. */
typedef struct {
    size_t count;
    double *value;
    double *distance;  /* from the maximum; +inf means that nothing but `value` will do */
    double *magnitude; /* of what was summed, where that can cancel; otherwise it is |value| */
    double *mass;      /* the same before weighting */
    array rounded;     /* correctly; an estimate has no data here */
    answer *answers;   /* the reference's own, if it answered the whole row */
} output_truth;

typedef struct {
    row_facts facts;
    /* Each value is within margin * magnitude + TRUTH_TINY of the reference's, with room for the
     * judge's own roundings. 0 when the values are the reference's. */
    double margin;
    output_truth of[MOST_TENSORS];
} row_truth;

/* What an estimate loses by dropping terms below e^-700, and far less than any format holds. */
#define TRUTH_TINY 0x1p-800

/* Hardware that flushes subnormals does so below this, in bf16 and f32. */
#define F32_LEAST_NORMAL 0x1p-126

typedef struct oracle oracle;
