/* Holds one output of one row against its truth and its bound. */
#pragma once

#include "harness/judge/chunk.h"

/* Which way an estimate's margin moves the bound. What passes the tightened bound passes under the
 * reference, and what fails the loosened one fails under it. */
typedef enum { MARGIN_TIGHTENS = -1, MARGIN_LOOSENS = 1 } margin_use;

typedef struct {
    bool fails;
    failure_id kind;
    size_t column;      /* that fails, or else that is nearest its bound */
    long double factor; /* the common factor that fits best, if the bound has one */
    bool is_impossible; /* it is outside the bound's limits */
    bool near_midpoint; /* the estimate cannot tell whether some result is correctly rounded */
    double bound_used;
} output_verdict;

output_verdict check_output(const output_view *view, margin_use use);

/* False where a convention says what the output may be, as for the maximum of an empty state. */
bool check_takes_numbers(const output_view *view);

/* The proved decision on the reference's answers, which `view` holds. `factor` is a verdict's. */
bool check_by_proof(const output_view *view, long double factor);

/* The reals that element `i` may be the rounding of, less its truth, with a common factor within
 * e^(+-common). */
span check_allowed(const output_view *view, size_t i, double common);
