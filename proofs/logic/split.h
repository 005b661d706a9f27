/* Any split of a row. Each entry has a label, and a part is the entries whose label is in
 * first .. end - 1. Number the leaves of any tree from left to right, and each node is a part. */
#pragma once

#include "proofs/logic/row.h"

#ifdef OPEN_ROW
#include "proofs/logic/open.h"
#else
#include "proofs/logic/closed.h"
#endif

#define SPLIT_PARAMETERS ROW_PARAMETERS, uint64_t *label
#define SPLIT ROW, label

/*@ logic boolean in_part(SPLIT_PARAMETERS, integer first, integer end, integer i) =
      first <= label[i] && label[i] < end && present(ROW, i);

    axiomatic Split {
      // `total`, for one part.
      logic real part_total(SPLIT_PARAMETERS, integer first, integer end, integer n, real anchor)
        READS(x[..], w[..], label[..])
        IS(n <= 0 ? 0 : part_total(SPLIT, first, end, n - 1, anchor) +
                        (in_part(SPLIT, first, end, n - 1) ? term(BASE_E, ROW, n - 1, anchor) : 0));
    }

    FACT part_of_nothing: \forall SPLIT_PARAMETERS, integer first, end, real anchor;
      part_total(SPLIT, first, end, 0, anchor) == 0;
    FACT part_step: \forall SPLIT_PARAMETERS, integer first, end, i, n, real anchor;
      0 <= i < n < i + 2 ==> part_total(SPLIT, first, end, n, anchor) ==
        part_total(SPLIT, first, end, i, anchor) +
        (in_part(SPLIT, first, end, n - 1) ? term(BASE_E, ROW, n - 1, anchor) : 0);
*/
