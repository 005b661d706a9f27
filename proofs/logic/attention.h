/* What attention is, for one query. */
#pragma once

#include "proofs/logic/rounding.h"

#ifdef OPEN_ROW
#include "proofs/logic/open.h"
#else
#include "proofs/logic/closed.h"
#endif

#define KEYS row.keys[..], *(row.keys[..].entry), row.query.q[..]

/*@ axiomatic Attention {
      logic real logit_of(attention_row row, integer j) READS(KEYS)
        IS(key_logit(row.query, row.keys[j]));

      logic real ratio_of(attention_row row, integer j) READS(KEYS)
        IS(power(BASE_E, logit_of(row, j) - logit_of(row, j + 1)));

      // The sums of e^logit, and of value * e^logit, over the first n keys.
      logic real key_weights(attention_row row, integer n) READS(KEYS)
        IS(n <= 0 ? 0 : key_weights(row, n - 1) + moved(BASE_E, 1, logit_of(row, n - 1), 0));
      logic real weighted_values(attention_row row, uint64_t *v, integer n) READS(KEYS, v[..])
        IS(n <= 0 ? 0 : weighted_values(row, v, n - 1) +
                        moved(BASE_E, value_of(FORMAT_F64, v[n - 1]), logit_of(row, n - 1), 0));
    }

    FACT logit_of_a_key: \forall attention_row row, integer j; 0 <= j == row.length - 1 ==>
      logit_of(row, j) == key_logit(row.query, row.keys[j]);
    FACT ratio_of_keys: \forall attention_row row, integer j, n; j < n < j + 2 ==>
      ratio_of(row, j) == power(BASE_E, logit_of(row, j) - logit_of(row, n));
    FACT no_keys: \forall attention_row row; key_weights(row, 0) == 0;
    FACT no_values: \forall attention_row row, uint64_t *v; weighted_values(row, v, 0) == 0;
    FACT one_more_key: \forall attention_row row, integer j, n; 0 <= j < n < j + 2 ==>
      key_weights(row, n) == key_weights(row, j) + moved(BASE_E, 1, logit_of(row, j), 0);
    FACT one_more_value: \forall attention_row row, uint64_t *v, integer j, n;
      0 <= j < n < j + 2 ==> weighted_values(row, v, n) ==
        weighted_values(row, v, j) + moved(BASE_E, value_of(FORMAT_F64, v[j]), logit_of(row, j), 0);

    predicate is_attention(attention_row row) =
      row.length > 0 && \valid_read(row.keys + (row.length - 1)) &&
      is_query(row.query) && is_key(row.query, row.keys[row.length - 1]) &&
      \forall integer j; 0 <= j < row.length - 1 ==>
        usable(row.ratios + j) && holds(row.ratios + j, ratio_of(row, j));

    logic real log_weights(attention_row row, integer base) =
      \let last = logit_of(row, row.length - 1);
      \let sum = last + logarithm(BASE_E, moved(BASE_E, key_weights(row, row.length), 0, last));
      base == BASE_2 ? over(sum, logarithm(BASE_E, 2)) : sum;
*/
