/* One pass over a chunk, which finds the reasons for a closer look. Few chunks of a long row give
 * any. */
#pragma once

#include "harness/judge/chunk.h"

/* The terms of the check, and what the row's earlier chunks have shown. */
typedef struct {
    double slack, tiny; /* what the margin adds to a bound: relative, and absolute */
    double common_growth;
    span factors; /* the common ones that explain every element so far, each less 1 */
    double used;  /* the largest share of a bound */
} standing;

/* Each but `near_midpoint` may be a false alarm. */
typedef struct {
    bool has_odd_kinds; /* a special value, a sign or a subnormal */
    bool near_midpoint;
    bool uses_more;
    bool may_fail; /* an element by itself; with a common factor, one that narrows the factors */
} signs;

signs screen_numbers(const standing *so_far, const output_view *view, const chunk *part);

/* For a chunk in which nothing is live. */
signs screen_specials(const chunk *part);

/* The largest output. */
double screen_largest(const chunk *part);
