/* The pass decision: whether each result of a row is the rounding of a value within its bound. */
#pragma once

#include "reference/rounding.h"

/* With y the truth and c the row's common factor, a kernel may round any value from
 * c * (y - below) - absolute up to c * (y + above) + absolute. */
typedef struct {
    answer truth;
    dyadic below, above, absolute;
    uint64_t bits; /* what the kernel gave */
    bool flushes;  /* a value of up to 2^flushed_exponent in size may also become zero */
    int32_t flushed_exponent;
} bounded_result;

#ifdef __FRAMAC__
#include "proofs/logic/decision.h"
#endif

/* The caller proposes the factor, and nothing rests on how it was found. */
/*@ requires \valid_read(results + (0 .. count - 1));
    assigns \nothing;
    ensures factor: \result != 0 ==> exact(least) <= exact(factor) <= exact(most);
    ensures each: \result != 0 ==> \forall integer i; 0 <= i < count ==>
      is_allowed(results[i], format, exact(factor));
*/
bool decision_passes(const bounded_result *results, size_t count, format_id format, dyadic factor,
                     dyadic least, dyadic most);
