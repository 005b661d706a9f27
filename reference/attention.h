/* Attention for one query: the mean of its keys' values under the weights e^logit. */
#pragma once

#include "reference/answer.h"
#include "reference/scores.h"

/* The keys whose logits are finite, a sink among them. Any order gives right answers. To get an
 * answer every time, put the lowest logit first.
 *
 * ratios[j] is what scores_init_ratio() makes of keys j and j + 1. They serve every dimension. */
typedef struct {
    attention_query query;
    const attention_key *keys;
    const interval *ratios;
    size_t length;
} attention_row;

#ifdef __FRAMAC__
#include "proofs/logic/attention.h"
#endif

/* Each is one attempt, and false if the precision is too low. */

/* One dimension. `values` has a finite f64 for each key. `centre` may be anything, and is best what
 * the last attempt left there. */
/*@ requires \valid(y) && \valid(centre) && \separated(y, centre) && is_precision(precision);
    requires is_attention(row) && \valid_read(values + (0 .. row.length - 1));
    assigns FIELDS(y), *centre;
    ensures \result != 0 ==> answers(y, format,
      \old(over(weighted_values(row, values, row.length), key_weights(row, row.length))));
*/
bool reference_attention(answer *y, format_id format, dyadic *centre, int32_t precision,
                         attention_row row, const uint64_t *values);

/* The logarithm of the sum of the weights, counted from the last key. In base 2, it is that over
 * log 2. */
/*@ requires \valid(y) && is_precision(precision) && is_attention(row);
    assigns FIELDS(y);
    ensures \result != 0 ==> answers(y, format, \old(log_weights(row, base)));
*/
bool reference_attention_logarithm(answer *y, format_id format, int32_t precision,
                                   attention_row row, log_base base);
