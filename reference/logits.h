/* A row of logits, which are real numbers, and the sum of their exponentials. */
#pragma once

#include "reference/stage.h"

#include <stddef.h>

typedef struct {
    logit_stage stage;
    const logit_entry *entries;
    size_t length;
} logits;

#ifdef __FRAMAC__
#include "proofs/logic/logits.h"
#endif

/*@ requires is_logits(row);
    assigns \nothing;
    ensures \result != 0 <==> has_kind(row, kind);
*/
bool logits_contain(logits row, value_kind kind);

/* The entry to count exponents from: the largest, or one as good. Which of two real numbers is
 * larger cannot always be decided, so no proof relies on that. */
/*@ requires is_logits(row);
    assigns \nothing;
    ensures is_anchor(row, \result);
*/
size_t logits_top(logits row);

/* These make a new interval. `peak` holds the logit of entry `top`. */

/*@ requires \valid(gap) && usable(peak) && \separated(gap, peak) && is_precision(precision);
    requires is_logits(row) && i < row.length && holds(peak, logit_at(row, top));
    assigns WHOLE(gap);
    ensures usable: usable(gap);
    ensures value: holds(gap, logit_at(row, i) - logit_at(row, top));
*/
void logits_init_gap(interval *gap, int32_t precision, logits row, size_t i, size_t top,
                     const interval *peak);

/*@ requires \valid(term) && usable(peak) && \separated(term, peak) && is_precision(precision);
    requires is_logits(row) && i < row.length && holds(peak, logit_at(row, top));
    assigns WHOLE(term);
    ensures usable: usable(term);
    ensures value: holds(term, exponential_at(row, i, top));
*/
void logits_init_exponential(interval *term, int32_t precision, logits row, size_t i, size_t top,
                             const interval *peak);

/*@ requires \valid(sum) && usable(peak) && \separated(sum, peak) && is_precision(precision);
    requires is_logits(row) && top < row.length && counts(row, top);
    requires holds(peak, logit_at(row, top));
    assigns WHOLE(sum);
    ensures usable: usable(sum);
    ensures value: holds(sum, whole_sum(row, top));
    ensures positive: whole_sum(row, top) > 0;
*/
void logits_init_sum(interval *sum, int32_t precision, logits row, size_t top,
                     const interval *peak);

/*@ requires is_logits(row) && i < row.length;
    assigns \nothing;
    ensures \result != 0 <==> counts(row, i);
*/
bool logits_count(logits row, size_t i);
