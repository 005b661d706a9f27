/* What the backward passes of softmax and log_softmax are. */
#pragma once

#include "proofs/logic/rounding.h"

#ifdef OPEN_ROW
#include "proofs/logic/open.h"
#else
#include "proofs/logic/closed.h"
#endif

/*@ predicate is_backward_row(backward_row row) = \valid_read(row.entries + (0 .. row.length - 1));

    logic integer y_at(backward_row row, integer i) =
      row.entries[i].y_high * 0x100000000 + row.entries[i].y_low;
    logic integer dy_at(backward_row row, integer i) =
      row.entries[i].dy_high * 0x100000000 + row.entries[i].dy_low;

    predicate spoils(backward_row row, integer i) =
      !is_finite(row.format, dy_at(row, i)) ||
      (row.logarithmic == 0 && !is_finite(row.format, y_at(row, i)));
    predicate is_spoiled(backward_row row) =
      \exists integer i; 0 <= i < row.length && spoils(row, i);

    logic real addend(backward_row row, integer i) =
      \let dy = value_of(row.format, dy_at(row, i));
      row.logarithmic != 0 ? dy : times(dy, value_of(row.format, y_at(row, i)));

    axiomatic Backward {
      logic real addends(backward_row row, integer n) READS(row.entries[..])
        IS(n <= 0 ? 0 : addends(row, n - 1) + addend(row, n - 1));
    }

    FACT addends_of_nothing: \forall backward_row row; addends(row, 0) == 0;
    FACT addends_step: \forall backward_row row, integer i, n; 0 <= i < n < i + 2 ==>
      addends(row, n) == addends(row, i) + addend(row, n - 1);

    // (dy - s) y, or dy - s e^y, which is dy for a y of -inf.
    logic real unscaled_gradient(backward_row row, integer i, real s) =
      \let y = value_of(row.format, y_at(row, i));
      \let dy = value_of(row.format, dy_at(row, i));
      row.logarithmic == 0 ? times(dy - s, y) :
      kind_of(row.format, y_at(row, i)) == KIND_FINITE ? dy - times(s, power(BASE_E, y)) : dy;

    predicate is_gradient(answer *dx, integer f, backward_row row, integer i) =
      \let kind = kind_of(row.format, y_at(row, i));
      kind == KIND_NAN || kind == KIND_PLUS_INFINITY ? gives(dx, f, KIND_NAN) :
      answers(dx, f, times(unscaled_gradient(row, i, addends(row, row.length)), exact(row.scale)));

    predicate are_gradients(answer *dx, integer f, backward_row row, integer n) =
      \forall integer i; 0 <= i < n ==> is_gradient(dx + i, f, row, i);
*/
