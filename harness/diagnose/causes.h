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

typedef struct {
    const char *name;
    cause_kind kind;
    const char *fix;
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
