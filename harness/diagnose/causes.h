/* The causes that rowcert can name, and how well each fits one failure. */
#ifndef HARNESS_DIAGNOSE_CAUSES_H
#define HARNESS_DIAGNOSE_CAUSES_H

#include "harness/judge/result.h"

/* Their names are public: reports and waivers hold them. docs/faults.md describes each. */
typedef enum {
    CAUSE_UNKNOWN,
    /* Special values. */
    CAUSE_MASKED_GROUP,
    CAUSE_MASKED_ROW_RULE,
    CAUSE_FINITE_PADDING,
    CAUSE_NAN_LAUNDERED,
    CAUSE_INFINITE_ROW,
    CAUSE_EMPTY_STATE,
    CAUSE_EMPTY_PART_OUTPUT,
    CAUSE_EMPTY_MARKER,
    /* The maximum. */
    CAUSE_FINITE_START,
    CAUSE_NO_MAXIMUM,
    CAUSE_PARTIAL_MAXIMUM,
    CAUSE_PRESCALED,
    /* The sum. */
    CAUSE_DROPPED,
    CAUSE_COUNTED_TWICE,
    CAUSE_MISSING_LANES,
    CAUSE_TOO_MANY_PARTIALS,
    CAUSE_NOT_RESCALED,
    CAUSE_DEEP_SUM,
    CAUSE_NARROW_SUM,
    CAUSE_SUM_OVERFLOW,
    CAUSE_SUM_OFFSET,
    /* Each result. */
    CAUSE_TRUNCATION,
    CAUSE_DOUBLE_ROUNDING,
    CAUSE_SUBNORMALS,
    CAUSE_EXP_CUTOFF,
    CAUSE_RESULT_FLOOR,
    CAUSE_EXP_SCALE,
    CAUSE_CRUDE_EXP,
    CAUSE_NARROW_INPUT,
    CAUSE_MISPLACED,
    CAUSE_LOOSER_CLASS,
    CAUSE_LOG_SUM_ADDED_FIRST,
    CAUSE_LOG_OF_SOFTMAX,
    CAUSE_LOG_BASE,
    /* Indices. */
    CAUSE_TIE_RULE,
    CAUSE_TIES_BY_REDUCTION,
    CAUSE_ARGMAX_START,
    CAUSE_ARGMAX_NAN,
    CAUSE_COMPARES_BITS,
    CAUSE_COMPARES_ROUNDED,
    CAUSE_INDEX_THROUGH_FLOAT,
    /* Memory and launches. */
    CAUSE_UNALIGNED,
    CAUSE_STRIDE,
    CAUSE_IN_PLACE,
    CAUSE_READS_PAST_ROW,
    CAUSE_WRITES_PAST_ROW,
    CAUSE_INPUT_MODIFIED,
    CAUSE_ROW_LEAK,
    CAUSE_UNWRITTEN,
    CAUSE_OUTPUT_READ,
    CAUSE_DIRTY_SCRATCH,
    CAUSE_RACE,
    CAUSE_DIVERGENT_BARRIER,
    CAUSE_ROW_LIMIT,
    CAUSE_OFFSET_OVERFLOW,
    CAUSE_REFUSED,
    CAUSE_CRASH,
    CAUSE_HANG,
    CAUSE_COUNT
} cause_id;

extern const char *const cause_names[CAUSE_COUNT];

typedef enum {
    RULED_OUT,
    NOT_RULED_OUT, /* it would give this result, but so would chance or much else */
    LAST_RESORT,   /* true, but it says little; named if nothing fits */
    FITS,
    CONFIRMED /* by a row that was made to test it */
} fit;

static inline fit fits_if(bool is_conclusive) {
    return is_conclusive ? FITS : NOT_RULED_OUT;
}

/* Starts zeroed. The leader is the first of those that fit best. */
typedef struct {
    fit fits[CAUSE_COUNT];
    cause_id leader;
    char explanation[sizeof((diagnosis){0}).explanation];
} ranking;

void ranking_add(ranking *list, cause_id cause, fit how, const char *format, ...)
    __attribute__((format(printf, 4, 5)));

/* Notes that the cause is NOT_RULED_OUT. */
void ranking_keep(ranking *list, cause_id cause);

/* Sets the cause, the explanation and the other causes of `found`. */
void ranking_conclude(diagnosis *found, const ranking *list);

#endif
