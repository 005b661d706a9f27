/* What the merge of attention parts is. */
#pragma once

#include "proofs/logic/rounding.h"
#include "proofs/logic/row.h"
#include "reference/attention_rules.h"

#ifdef OPEN_ROW
#include "proofs/logic/open.h"
#else
#include "proofs/logic/closed.h"
#endif

#define PARTS(lse) COUNTED(FORMAT_F32, lse, (uint32_t *)\null)

/*@ predicate has_broken_part(uint32_t *lse, integer n, integer marker) =
      contains(FORMAT_F32, lse, n, KIND_NAN) ||
      (marker == MARKER_MINUS_INFINITY && contains(FORMAT_F32, lse, n, KIND_PLUS_INFINITY));

    // Some part that is not empty has an output of this kind.
    predicate outputs_contain(integer f, uint32_t *o, uint32_t *lse, integer n, integer kind) =
      \exists integer j; 0 <= j < n && is_finite(FORMAT_F32, lse[j]) && kind_of(f, o[j]) == kind;

    predicate is_kind_of_mean(integer kind, integer f, uint32_t *o, uint32_t *lse, integer n) =
      outputs_contain(f, o, lse, n, KIND_NAN) ? kind == KIND_NAN :
      outputs_contain(f, o, lse, n, KIND_PLUS_INFINITY)
        ? (outputs_contain(f, o, lse, n, KIND_MINUS_INFINITY) ? kind == KIND_NAN
                                                              : kind == KIND_PLUS_INFINITY)
        : (outputs_contain(f, o, lse, n, KIND_MINUS_INFINITY) ? kind == KIND_MINUS_INFINITY
                                                              : kind == KIND_FINITE);

    logic real contribution(integer base, integer f, integer o, integer lse, real anchor) =
      kind_of(FORMAT_F32, lse) == KIND_FINITE
        ? moved(base, value_of(f, o), value_of(FORMAT_F32, lse), anchor) : 0;

    axiomatic Weighted {
      // The sum of output * base^(lse - anchor) over the first n parts, but for empty ones.
      logic real weighted(integer base, integer f, uint32_t *o, uint32_t *lse, integer n,
                          real anchor) READS(o[..], lse[..])
        IS(n <= 0 ? 0 : weighted(base, f, o, lse, n - 1, anchor) +
                        contribution(base, f, o[n - 1], lse[n - 1], anchor));
    }

    FACT weighted_of_nothing: \forall integer base, f, uint32_t *o, *lse, real anchor;
      weighted(base, f, o, lse, 0, anchor) == 0;
    FACT weighted_step: \forall integer base, f, j, n, uint32_t *o, *lse, real anchor;
      0 <= j < n < j + 2 ==> weighted(base, f, o, lse, n, anchor) ==
        weighted(base, f, o, lse, j, anchor) +
        contribution(base, f, o[n - 1], lse[n - 1], anchor);

    logic real mean_of(integer base, integer f, uint32_t *o, uint32_t *lse, integer n,
                       real anchor) =
      over(weighted(base, f, o, lse, n, anchor), total(base, PARTS(lse), n, anchor));
*/
