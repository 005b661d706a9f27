/* What the logit of a key is. */
#pragma once

#ifdef OPEN_ROW
#include "proofs/logic/open.h"
#else
#include "proofs/logic/closed.h"
#endif

/*@ predicate is_query(attention_query query) =
      is_stage(query.stage) && \valid_read(query.q + (0 .. query.dim - 1));
    predicate is_key(attention_query query, attention_key key) =
      \valid_read(key.entry) && (key.k == \null || \valid_read(key.k + (0 .. query.dim - 1)));

    axiomatic Scores {
      logic real dot(uint64_t *q, uint64_t *k, integer n) READS(q[..], k[..])
        IS(n <= 0 ? 0 : dot(q, k, n - 1) +
                        times(value_of(FORMAT_F64, k[n - 1]), value_of(FORMAT_F64, q[n - 1])));
    }

    FACT dot_of_nothing: \forall uint64_t *q, *k; dot(q, k, 0) == 0;
    FACT dot_step: \forall uint64_t *q, *k, integer i, n; 0 <= i < n < i + 2 ==>
      dot(q, k, n) ==
        dot(q, k, i) + times(value_of(FORMAT_F64, k[n - 1]), value_of(FORMAT_F64, q[n - 1]));

    logic real key_logit(attention_query query, attention_key key) =
      key.k == \null ? logit(query.stage, *key.entry)
                     : logit_with(query.stage, *key.entry, dot(query.q, key.k, query.dim));
*/
