/* What the judge knows of one row: its true results, and the facts that its bounds depend on. */
#pragma once

#include "harness/judge/judgement.h"
#include "reference/answer.h"

#include <float.h>
#include <math.h>

typedef struct {
    double low, high;
} span;

/* Entries up to this far from the maximum are near. Those beyond the second limit are far. */
enum { NEAR_DISTANCE = 40, FAR_DISTANCE = 1520 };

/* In f32 arithmetic, a row has no bound if a logit that is not far may be off by more. */
enum { LARGEST_NEAR_ERROR = 100 };

/* The errors that the logit stage may leave in a row's logits, in units of a roundoff. */
typedef struct {
    double mean;         /* of the near entries, weighted by their shares of the sum */
    double near, middle; /* the largest */
    double far;          /* the largest for each unit of distance */
} error_summary;

/* All zero for a row without the stage. */
typedef struct {
    error_summary full, half; /* of f32 or f64 steps, and of steps in 16 bits */
    double middle_distance;   /* the least of an entry that is neither near nor far */
    double highest, lowest;   /* of all the values on the way */
    double softcap;           /* 1 for none */
    bool has_sink;
    bool has_odd_scale; /* no power of two */
} stage_facts;

/* The sum of a backward pass, whose addends may cancel. */
typedef struct {
    size_t addends;     /* that are not 0 */
    double total, size; /* their sum, and that of their sizes */
    double grain;       /* the largest power of two that divides them all */
    double storing;     /* what they lose if each passes through 16 bits */
    double scale;       /* without its sign */
    double largest_dy, largest_y;
    /* Where y may be worked out again: the sum of the sizes of dy; that of the addends, each times
     * its distance; and the largest logit in size. */
    double dy_size, distant_size, largest_logit;
} backward_facts;

typedef struct {
    double value, lse, smoothing, z_loss;
    double scale;                  /* without its sign */
    double target, mean;           /* sizes of logits */
    double full_error, half_error; /* of the logits, as the loss weighs them */
} loss_facts;

/* The entries that top-k has chosen. */
typedef struct {
    size_t count;
    double probability; /* of them all */
    double distance;    /* of the highest */
} chosen_facts;

typedef struct {
    bool has_nan; /* or a state that makes no sense */
    bool has_plus_infinity;
    size_t length;    /* the terms of the sum: entries, states or parts */
    size_t live;      /* those that are not -inf or empty */
    size_t tile_live; /* the same without an earlier state, if the operation takes one */
    bool has_masked;  /* some logit is -inf */
    double maximum;
    size_t top;    /* for a row with the logit stage: the last column at the maximum, or 0 */
    double size;   /* of the finite logit that is furthest from 0 */
    double weight; /* the sum if no term were scaled down: `live`, or the states' sums */
    double sum;
    /* If every live term is at the maximum: the largest power of two, up to 1, that divides all
     * their weights. Otherwise 0. */
    double grain;
    stage_facts stage;
    /* Of a query in attention. */
    size_t records;    /* keys whose logits are above all before them */
    bool is_level;     /* its live keys have one logit, which is exact */
    double value_mass; /* at least the sum of the sizes of the values in any dimension */
    union {
        backward_facts backward;
        loss_facts loss;
        chosen_facts chosen;
    };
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

/* If so the estimate's maximum has an absolute error, which the margin covers at a magnitude of 1.
 */
static inline bool row_doubts_its_logits(const row_facts *facts) {
    return facts->stage.full.near > 0;
}

/* One output of one row. Arrays that the operation has no use for are NULL. */
typedef struct {
    size_t count;
    double *value;
    double *rest;                    /* what a double cannot hold of it, for an f64 kernel */
    double *full_error, *half_error; /* of its logit; see stage_facts */
    double *distance;  /* from the maximum; +inf means that nothing but `value` will do */
    double *magnitude; /* of what was summed, where that can cancel; otherwise it is |value| */
    double *mass;      /* the same before weighting */
    bool adds_mass;    /* the mass is another addend, so the margin is taken of it too */
    array rounded;     /* correctly; an estimate has no data here */
    answer *answers;   /* the reference's own, if it answered the whole row */
} output_truth;

_Static_assert(LDBL_MANT_DIG >= 64, "an f64 result is judged against a long double");

static inline long double truth_at(const output_truth *output, size_t i) {
    return output->value[i] + (long double)(output->rest != NULL ? output->rest[i] : 0);
}

static inline void truth_set(const output_truth *output, size_t i, long double value) {
    output->value[i] = (double)value;
    if (output->rest != NULL) {
        output->rest[i] = isfinite(output->value[i]) ? (double)(value - output->value[i]) : 0;
    }
}

typedef struct {
    row_facts facts;
    /* Each value is within margin * magnitude + tiny of the reference's, with room for the judge's
     * own roundings. The margin is 0 when the values are the reference's, and +inf if they say
     * nothing. */
    double margin, tiny;
    long double rebased_by; /* 0, or the factor that counts a state from the kernel's own maximum */
    output_truth of[MOST_TENSORS];
} row_truth;

/* An f64 kernel's truth is worked out in long doubles. */
static inline bool truth_is_fine(const signature *kind) {
    return kind->format == FORMAT_F64;
}

/* Hardware that flushes subnormals does so below this. Those of f16 are above it. */
static inline double flushed_below(format_id format) {
    return format == FORMAT_F64 ? DBL_MIN : FLT_MIN;
}

typedef struct oracle oracle;
