/* Rows of logits: their maximum and their sum, as recursive definitions. */
#pragma once

#include "reference/stage.h"

#ifdef OPEN_ROW
#include "proofs/logic/open.h"
#else
#include "proofs/logic/closed.h"
#endif

/*@ predicate is_logits(logits row) =
      is_stage(row.stage) && \valid_read(row.entries + (0 .. row.length - 1));

    logic integer kind_at(logits row, integer i) = logit_kind(row.stage, row.entries[i]);
    logic real logit_at(logits row, integer i) = logit(row.stage, row.entries[i]);
    logic boolean counts(logits row, integer i) =
      kind_at(row, i) == KIND_FINITE && row.entries[i].count > 0;

    predicate has_kind(logits row, integer kind) =
      \exists integer i; 0 <= i < row.length && kind_at(row, i) == kind;
    predicate has_poison(logits row) = has_kind(row, KIND_NAN) || has_kind(row, KIND_PLUS_INFINITY);

    // An entry that counts, or the length if none does. Results do not depend on which it is.
    predicate is_anchor(logits row, integer top) =
      0 <= top <= row.length &&
      (top < row.length ? counts(row, top) == \true
                        : \forall integer i; 0 <= i < row.length ==> !counts(row, i));

    logic real share(logits row, integer i, real anchor) =
      counts(row, i) ? moved(BASE_E, row.entries[i].count, logit_at(row, i), anchor) : 0;
    logic real raised(logits row, integer i, real m) =
      counts(row, i) ? greater(m, logit_at(row, i)) : m;

    axiomatic Logits {
      // The sum of e^(z - anchor) over the first n entries.
      logic real sum_of(logits row, integer n, real anchor) READS(row.entries[..])
        IS(n <= 0 ? 0 : sum_of(row, n - 1, anchor) + share(row, n - 1, anchor));
      // The sum of the first n results of a softmax whose sum is s.
      logic real probability_sum(logits row, integer n, real m, real s) READS(row.entries[..])
        IS(n <= 0 ? 0 : probability_sum(row, n - 1, m, s) + over(share(row, n - 1, m), s));
      // The greatest of `start` and the first n logits.
      logic real peak_of(logits row, integer n, real start) READS(row.entries[..])
        IS(n <= 0 ? start : raised(row, n - 1, peak_of(row, n - 1, start)));
    }

    FACT sum_of_nothing: \forall logits row, real anchor; sum_of(row, 0, anchor) == 0;
    FACT sum_step: \forall logits row, integer i, n, real anchor; 0 <= i < n < i + 2 ==>
      sum_of(row, n, anchor) == sum_of(row, i, anchor) + share(row, n - 1, anchor);
    FACT probability_of_nothing: \forall logits row, real m, s; probability_sum(row, 0, m, s) == 0;
    FACT probability_step: \forall logits row, integer i, n, real m, s; 0 <= i < n < i + 2 ==>
      probability_sum(row, n, m, s) ==
        probability_sum(row, i, m, s) + over(share(row, n - 1, m), s);
    FACT peak_of_nothing: \forall logits row, real start; peak_of(row, 0, start) == start;
    FACT peak_step: \forall logits row, integer i, n, real start; 0 <= i < n < i + 2 ==>
      peak_of(row, n, start) == raised(row, n - 1, peak_of(row, i, start));

    logic real whole_sum(logits row, integer top) = sum_of(row, row.length, logit_at(row, top));
    logic real exponential_at(logits row, integer i, integer top) =
      kind_at(row, i) == KIND_FINITE ? power(BASE_E, logit_at(row, i) - logit_at(row, top)) : 0;
*/
