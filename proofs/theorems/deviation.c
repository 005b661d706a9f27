#include "proofs/theorems/deviation.h"

#include "proofs/logic/algebra.h"
#include "proofs/logic/moving.h"

/*@ ghost
    void deviation_splits(attention_column column, int32_t group, dyadic centre, dyadic max) {
        /@ loop invariant 0 <= n <= column.parts;
           loop invariant DEVIATION(group, GROUPS_END, max, n) ==
             DEVIATION(group, group + 1, max, n) + DEVIATION(group + 1, GROUPS_END, max, n);
           loop assigns n;
           loop variant column.parts - n;
        @/
        for (size_t n = 0; n < column.parts; n++) {}
    }

    void deviation_moves(attention_column column, int32_t first, int32_t end, dyadic centre,
                         dyadic anchor, dyadic max) {
        /@ loop invariant 0 <= n <= column.parts;
           loop invariant DEVIATION(first, end, max, n) ==
             moved(column.base, DEVIATION(first, end, anchor, n), exact(anchor), exact(max));
           loop assigns n;
           loop variant column.parts - n;
        @/
        for (size_t n = 0; n < column.parts; n++) {}
    }

    void deviation_recentres(attention_column column, dyadic centre, dyadic max) {
        /@ loop invariant 0 <= n <= column.parts;
           loop invariant weighted(column.base, column.format, column.outputs, column.lse, n,
                                   exact(max)) == DEVIATION(0, GROUPS_END, max, n) +
             times(exact(centre), total(column.base, PARTS(column.lse), n, exact(max)));
           loop assigns n;
           loop variant column.parts - n;
        @/
        for (size_t n = 0; n < column.parts; n++) {
            /@ assert \let lse = value_of(FORMAT_F32, column.lse[n]);
                 times(exact(centre), moved(column.base, 1, lse, exact(max))) ==
                 moved(column.base, exact(centre), lse, exact(max)); @/
        }
    }
*/
