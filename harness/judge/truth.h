/* What the judge knows of one row: its true results, and the facts that its bounds depend on. */
#ifndef HARNESS_JUDGE_TRUTH_H
#define HARNESS_JUDGE_TRUTH_H

#include "harness/judge/judge.h"

typedef struct {
    bool has_nan; /* or a state that makes no sense */
    bool has_plus_infinity;
    size_t length;    /* the terms of the sum: entries, states or parts */
    size_t live;      /* those that are not -inf or empty */
    size_t tile_live; /* flash_update: the same without the earlier state */
    double maximum;
    double weight; /* the sum if no term were scaled down: `live`, or the states' sums */
    double sum;
} row_facts;

static inline bool row_is_broken(const row_facts *facts) {
    return facts->has_nan || facts->has_plus_infinity;
}

static inline bool row_is_masked(const row_facts *facts) {
    return facts->live == 0 && !row_is_broken(facts);
}

/* One output of one row. Arrays that the operation has no use for are NULL. */
typedef struct {
    size_t count;
    double *value;
    double *distance;  /* from the maximum; +inf means that nothing but `value` will do */
    double *magnitude; /* of what was summed, where that can cancel; otherwise it is |value| */
    double *mass;      /* the same before weighting */
    uint32_t *bits;    /* correctly rounded; NULL in an estimate */
} truth_slot;

typedef struct {
    row_facts facts;
    /* Each value is within margin * magnitude + TRUTH_TINY of the reference's, with room for the
     * judge's own roundings. 0 when the values are the reference's. */
    double margin;
    truth_slot slot[SLOT_COUNT];
} row_truth;

/* What an estimate loses by dropping terms below e^-700, and far less than any format holds. */
#define TRUTH_TINY 0x1p-800

/* Hardware that flushes subnormals does so below this, in bf16 and f32. */
#define F32_LEAST_NORMAL 0x1p-126

/* The truth of a row, by double arithmetic or by the reference. Both stay valid until the oracle is
 * asked about other conventions. NULL, with `why` set, if there is none. */
const row_truth *oracle_estimate(oracle *truth, const signature *kind, size_t row, reason *why);
const row_truth *oracle_reference(oracle *truth, const signature *kind, size_t row, reason *why);

/* A truth that has the correctly rounded bits, as cheaply as they can be had: its values may be the
 * estimate's. */
const row_truth *oracle_rounded(oracle *truth, const signature *kind, size_t row, reason *why);

/* The first and the last index that wins argmax under one way of ranking. */
typedef struct {
    bool known;
    size_t first, last;
} winners;

typedef struct {
    winners under[2][2]; /* by skips_nan and flushes_subnormals */
} row_winners;

/* A place for each row's winners, which whoever needs one fills. NULL if memory is short. */
row_winners *oracle_winners(oracle *truth);

/* Forgets everything, and turns to other inputs of the same shape. */
void oracle_reuse(oracle *truth, const batch *inputs);

#endif
