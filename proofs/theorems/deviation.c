#include "proofs/theorems/deviation.h"

#include "proofs/logic/algebra.h"
#include "proofs/logic/moving.h"

/*@ ghost
    void deviation_splits(attention_column column, size_t first, size_t end, dyadic centre,
                          dyadic max) {
        /@ loop invariant end <= n <= column.parts.length;
           loop invariant DEVIATION(max, first, n) ==
             DEVIATION(max, first, end) + DEVIATION(max, end, n);
           loop assigns n;
           loop variant column.parts.length - n;
        @/
        for (size_t n = end; n < column.parts.length; n++) {}
    }

    void deviation_moves(attention_column column, size_t first, size_t end, dyadic centre,
                         dyadic anchor, dyadic max) {
        /@ loop invariant first <= n <= end;
           loop invariant DEVIATION(max, first, n) ==
             moved(column.base, DEVIATION(anchor, first, n), exact(anchor), exact(max));
           loop assigns n;
           loop variant end - n;
        @/
        for (size_t n = first; n < end; n++) {}
    }

    void deviation_recentres(attention_column column, dyadic centre, dyadic max) {
        /@ loop invariant 0 <= n <= column.parts.length;
           loop invariant weighted(column, n, exact(max)) == DEVIATION(max, 0, n) +
             times(exact(centre), total(column.base, PARTS, n, exact(max)));
           loop assigns n;
           loop variant column.parts.length - n;
        @/
        for (size_t n = 0; n < column.parts.length; n++) {
            /@ assert \let w = weight_of(column, n); \let lse = exponent_at(column, n);
             times(exact(centre), moved(column.base, w, lse, exact(max))) ==
               moved(column.base, times(exact(centre), w), lse, exact(max)); @/
        }
    }
*/
