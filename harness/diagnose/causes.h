/* The causes that rowcert can name, and how well each fits one failure. */
#pragma once

#include "harness/judge/result.h"

typedef enum {
#define CAUSE(id, ...) CAUSE_##id,
#include "harness/diagnose/causes.def"
#undef CAUSE
    CAUSE_COUNT
} cause_id;

typedef enum {
    EXACT,   /* a model of the fault gives the kernel's results */
    LENIENT, /* it admits a range of errors, and so fits some rows of nearly any fault */
    OBSERVED /* an experiment or the device shows it */
} cause_kind;

/* What a study does to a failing input. Each cause says which of these end its failure, and which
 * do not. One that cannot be tried, or would not tell for that kernel, refutes nothing. */
typedef enum {
    FINITE = 1 << 0,          /* no NaN or infinity is left */
    UNHIDDEN = 1 << 1,        /* nothing is hidden */
    NO_MINUS_ZERO = 1 << 2,   /* -0 becomes 0 */
    NO_SINK = 1 << 3,         /* the sink is -inf */
    NO_LOSS_TERM = 1 << 4,    /* the smoothing or the z-loss is 0 */
    NO_SCORES = 1 << 5,       /* q is 0, so that all keys weigh the same */
    AT_ZERO = 1 << 6,         /* the row is moved until its maximum is 0 */
    MIRRORED = 1 << 7,        /* or until that has the other sign */
    SHALLOW = 1 << 8,         /* no entry is more than 2 below the maximum */
    SORTED = 1 << 9,          /* from the largest */
    TAME = 1 << 10,           /* slight noise below a maximum of 3/4, with plain terms */
    TAME_HIGH = 1 << 11,      /* the same below 1,000 */
    TAME_LOW = 1 << 12,       /* and below -1,000 */
    NO_SCALE = 1 << 13,       /* the scale is 1 */
    MERELY_LARGE = 1 << 14,   /* a large finite logit stands for an infinite one */
    FEWER_ROWS = 1 << 15,     /* the launch has 65,535 rows or fewer */
    SIMPLE_ROWS = 1 << 16,    /* those of the probes, in which it is no more than a rounding */
    TAME_DEEP = 1 << 17,      /* tame noise, spread 10,000 times as wide */
    NO_NAN = 1 << 18,         /* no NaN is left, or no +inf */
    ITS_DECLARATION = 1 << 19 /* the kernel declares what the cause advises */
} remedy;

typedef struct {
    const char *name;
    cause_kind kind;
    const char *fix;
    unsigned ends_with, outlasts; /* remedies */
} cause_spec;

extern const cause_spec causes[CAUSE_COUNT];

cause_id cause_find(const char *name);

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
    char advice[CAUSE_COUNT][48];
} ranking;

/* Ends an explanation's format with declarations, such as "ties=%s", under which the row passes. */
#define ADVISING "\t"

void ranking_add(ranking *list, cause_id cause, fit how, const char *format, ...)
    __attribute__((format(printf, 4, 5)));

/* Notes that the cause is NOT_RULED_OUT. */
void ranking_keep(ranking *list, cause_id cause);

/* Sets the cause, the explanation the other causes and the untried advice of `found`. */
void ranking_conclude(diagnosis *found, const ranking *list);
