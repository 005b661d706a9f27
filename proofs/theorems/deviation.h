/* The sum of (mean - centre) * weight over a stretch of attention parts, and three
 * lemmas about it. A lemma that needs induction is a ghost function: calling it applies it. */
#pragma once

#include "reference/attention_mean.h"

#ifdef OPEN_ROW
#include "proofs/logic/open.h"
#else
#include "proofs/logic/closed.h"
#endif

/*@ logic real deviation_term(attention_column column, real centre, real anchor, integer j) =
      present(PARTS, j)
        ? moved(column.base, numerator(column, j) - times(centre, weight_of(column, j)),
                exponent_at(column, j), anchor) : 0;

    axiomatic Deviation {
      logic real deviation(attention_column column, real centre, real anchor, integer first,
                           integer end)
        READS(column.outputs[..], column.parts.x[..], column.parts.weights[..])
        IS(end <= first ? 0 : deviation(column, centre, anchor, first, end - 1) +
                              deviation_term(column, centre, anchor, end - 1));
    }

    FACT deviation_of_nothing: \forall attention_column column, integer first, real c, anchor;
      deviation(column, c, anchor, first, first) == 0;
    FACT deviation_step: \forall attention_column column, integer first, j, n, real c, anchor;
      first <= j < n < j + 2 ==> deviation(column, c, anchor, first, n) ==
        deviation(column, c, anchor, first, j) + deviation_term(column, c, anchor, n - 1);
*/

#define DEVIATION(anchor, first, end) deviation(column, exact(centre), exact(anchor), first, end)

/*@ ghost
    /@ requires first <= end <= column.parts.length;
       assigns \nothing;
       ensures DEVIATION(max, first, column.parts.length) ==
         DEVIATION(max, first, end) + DEVIATION(max, end, column.parts.length);
    @/
    void deviation_splits(attention_column column, size_t first, size_t end, dyadic centre,
                          dyadic max);

    /@ requires first <= end;
       assigns \nothing;
       ensures DEVIATION(max, first, end) ==
         moved(column.base, DEVIATION(anchor, first, end), exact(anchor), exact(max));
    @/
    void deviation_moves(attention_column column, size_t first, size_t end, dyadic centre,
                         dyadic anchor, dyadic max);

    /@ requires column_total(column, exact(max)) > 0;
       assigns \nothing;
       ensures column_mean(column, exact(max)) == exact(centre) +
         over(DEVIATION(max, 0, column.parts.length),
              column_total(column, exact(max)));
    @/
    void deviation_recentres(attention_column column, dyadic centre, dyadic max);
*/
