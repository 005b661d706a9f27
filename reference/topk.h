/* The indices of a row's k largest entries. */
#pragma once

#include "reference/argmax.h"
#include "reference/logits.h"

#ifdef __FRAMAC__
#include "proofs/logic/topk.h"
#endif

/* Fills index[0 .. k), best first, or as much of it as the row has entries. Returns how many. */
/*@ requires length <= 0x7fffffff && \valid_read(x + (0 .. length - 1));
    requires \valid(index + (0 .. k - 1));
    assigns index[0 .. k - 1];
    ensures best: is_top(format, x, \null, length, rules, k, index, \result);
    ensures distinct: \forall integer a, b; 0 <= a < b < \result ==> index[a] != index[b];
*/
size_t reference_topk(uint32_t *index, size_t k, format_id format, const uint64_t *x, size_t length,
                      argmax_rules rules);

typedef enum { SCORE_BELOW, SCORE_EQUAL, SCORE_ABOVE, SCORE_UNCLEAR } score_order;

/* An entry, and what is added to its probability for choosing. */
typedef struct {
    size_t entry;
    dyadic bias;
} biased_entry;

/* How one score compares with another. Their difference is multiplied by the row's sum. */
/*@ requires is_logits(row) && is_precision(precision);
    requires one.entry < row.length && other.entry < row.length;
    requires usable(peak) && holds(peak, logit_at(row, top));
    requires usable(sum) && holds(sum, whole_sum(row, top));
    assigns \nothing;
    ensures \let lead = times(exact(one.bias) - exact(other.bias), whole_sum(row, top)) +
                        exponential_at(row, one.entry, top) - exponential_at(row, other.entry, top);
      (\result == SCORE_BELOW ==> lead < 0) && (\result == SCORE_EQUAL ==> lead == 0) &&
      (\result == SCORE_ABOVE ==> lead > 0);
*/
score_order topk_compare(logits row, size_t top, biased_entry one, biased_entry other,
                         const interval *peak, const interval *sum, int32_t precision);
