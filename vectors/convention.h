/* The corners on which libraries disagree. Value 0 of each is the default. */
#pragma once

#include <stdbool.h>

typedef enum {
    CONVENTION_MASKED_ROW,
    CONVENTION_TIES,
    CONVENTION_NAN,
    CONVENTION_SUBNORMALS,
    CONVENTION_LSE_BASE,
    CONVENTION_EMPTY_LSE,
    CONVENTION_COUNT
} convention_id;

enum { MASKED_GIVES_NAN, MASKED_GIVES_ZERO };
enum { TIES_TO_FIRST, TIES_TO_LAST, TIES_TO_ANY };
enum { NAN_IS_MAXIMUM, NAN_IS_SKIPPED, NAN_IS_UNSPECIFIED };
enum { SUBNORMALS_EITHER, SUBNORMALS_KEEP, SUBNORMALS_FLUSH };
enum { LSE_IN_BASE_E, LSE_IN_BASE_2 };
enum { EMPTY_IS_MINUS_INFINITY, EMPTY_IS_PLUS_INFINITY, EMPTY_IS_EITHER };

typedef struct {
    const char *name;      /* "masked-row" */
    const char *values[4]; /* ends with NULL */
    const char *help;
} convention;

extern const convention conventions[CONVENTION_COUNT];

/* Whether the value leaves the answer open, rather than deciding it. */
static inline bool convention_is_open(convention_id rule, int value) {
    return (rule == CONVENTION_TIES && value == TIES_TO_ANY) ||
           (rule == CONVENTION_NAN && value == NAN_IS_UNSPECIFIED) ||
           (rule == CONVENTION_SUBNORMALS && value == SUBNORMALS_EITHER) ||
           (rule == CONVENTION_EMPTY_LSE && value == EMPTY_IS_EITHER);
}
