/* The sum of (output - centre) * weight over some groups of merge_attention's parts, and three
 * lemmas about it. A lemma that needs induction is a ghost function: calling it applies it. */
#pragma once

#include "reference/attention_mean.h"

#ifdef OPEN_ROW
#include "proofs/logic/open.h"
#else
#include "proofs/logic/closed.h"
#endif

/*@ logic boolean selected(attention_column column, integer j, integer first, integer end) =
      first <= column.groups[j] && column.groups[j] < end &&
      kind_of(FORMAT_F32, column.lse[j]) == KIND_FINITE;

    logic real deviation_term(attention_column column, integer first, integer end, real centre,
                              real anchor, integer j) =
      selected(column, j, first, end)
        ? moved(column.base, value_of(column.format, column.outputs[j]) - centre,
                value_of(FORMAT_F32, column.lse[j]), anchor) : 0;

    axiomatic Deviation {
      logic real deviation(attention_column column, integer first, integer end, real centre,
                           real anchor, integer n)
        READS(column.groups[..], column.outputs[..], column.lse[..])
        IS(n <= 0 ? 0 : deviation(column, first, end, centre, anchor, n - 1) +
                        deviation_term(column, first, end, centre, anchor, n - 1));
    }

    FACT deviation_of_nothing: \forall attention_column column, integer first, end, real c, anchor;
      deviation(column, first, end, c, anchor, 0) == 0;
    FACT deviation_step: \forall attention_column column, integer first, end, j, n, real c, anchor;
      0 <= j < n < j + 2 ==> deviation(column, first, end, c, anchor, n) ==
        deviation(column, first, end, c, anchor, j) +
        deviation_term(column, first, end, c, anchor, n - 1);
*/

#define DEVIATION(first, end, anchor, n)                                                           \
    deviation(column, first, end, exact(centre), exact(anchor), n)

/*@ ghost
    /@ requires 0 <= group < GROUPS_END;
       assigns \nothing;
       ensures DEVIATION(group, GROUPS_END, max, column.parts) ==
         DEVIATION(group, group + 1, max, column.parts) +
         DEVIATION(group + 1, GROUPS_END, max, column.parts);
    @/
    void deviation_splits(attention_column column, int32_t group, dyadic centre, dyadic max);

    /@ assigns \nothing;
       ensures DEVIATION(first, end, max, column.parts) ==
         moved(column.base, DEVIATION(first, end, anchor, column.parts), exact(anchor), exact(max));
    @/
    void deviation_moves(attention_column column, int32_t first, int32_t end, dyadic centre,
                         dyadic anchor, dyadic max);

    /@ requires total(column.base, PARTS(column.lse), column.parts, exact(max)) > 0;
       assigns \nothing;
       ensures column_mean(column, max) == exact(centre) +
         over(DEVIATION(0, GROUPS_END, max, column.parts),
              total(column.base, PARTS(column.lse), column.parts, exact(max)));
    @/
    void deviation_recentres(attention_column column, dyadic centre, dyadic max);
*/
