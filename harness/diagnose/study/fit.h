/* The simplest formula that gives some measured results, found by least squares. */
#pragma once

#include "harness/diagnose/quantities.h"

#include <stdbool.h>

enum { MOST_SAMPLES = 96 };

/* A formula needs so many samples, and must be so many times nearer to them than the right one. */
enum { FEWEST_SAMPLES = 10, CLEARLY = 12 };

/* All the samples of a fit list the same quantities. */
typedef struct {
    double got, right, doubt;
    quantities of;
    double unrounded; /* the right value, for fit_rounding() */
} sample;

typedef struct {
    char text[200];    /* empty if nothing fits */
    bool is_slight;    /* a rounding to 16 bits or more */
    bool has_constant; /* other than 0, 1 and -1, which may be that of one width */
    bool is_short_of_memory;
} fitted;

/* One or two terms, perhaps added to the right value. A term is a constant, times up to two of the
 * quantities and the right value. Over a narrow range any function is a line, so samples that are
 * `alike` get no constant but 1 and -1, unless they are one. */
fitted fit_formula(const sample *samples, size_t count, bool are_alike);

/* A rounding of the result or of a quantity to a narrow format that explains the errors. Samples
 * that are alike can show only the first. */
fitted fit_rounding(const sample *samples, size_t count, bool are_alike, const char *result);

/* A product of up to three quantities that the errors follow in size, to within about a quarter. */
fitted fit_error(const sample *samples, size_t count);
