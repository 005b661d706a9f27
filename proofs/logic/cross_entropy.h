/* What the cross-entropy and its gradient are. With m the logit of `top`, s the sum of e^(z - m), n
 * the number of columns, e the smoothing and t the target:
 *
 *     loss = lse - (1 - e) z[t] - e mean(z) + z_loss lse^2
 *     dx   = dz/dx (e^(z - m) / s (1 + 2 z_loss lse) - e / n - (1 - e at the target))
 *
 * The definitions arrange these so that each division comes late. */
#pragma once

#include "proofs/logic/rounding.h"

#ifdef OPEN_ROW
#include "proofs/logic/open.h"
#else
#include "proofs/logic/closed.h"
#endif

/*@ predicate is_loss_row(loss_row q) =
      is_logits(q.row) && is_anchor(q.row, q.top) && q.target < q.row.length < 0xffffffff &&
      q.columns > 0;
    predicate has_softmax(loss_row q) = !has_poison(q.row) && q.top < q.row.length;
    predicate is_impossible(loss_row q) =
      kind_at(q.row, q.target) == KIND_MINUS_INFINITY ||
      (q.smoothing.significand != 0 && has_kind(q.row, KIND_MINUS_INFINITY));

    logic real peak_logit(loss_row q) = logit_at(q.row, q.top);
    logic real log_sum(loss_row q) = logarithm(BASE_E, whole_sum(q.row, q.top));
    logic real lse_of(loss_row q) = log_sum(q) + peak_logit(q);

    logic real column_gap(logits row, integer i, real m) =
      row.entries[i].role == ENTRY_SINK ? 0 : times(logit_at(row, i) - m, row.entries[i].count);

    axiomatic Gaps {
      // The sum of z - m over the columns that the first n entries stand for.
      logic real gaps_of(logits row, integer n, real m) READS(row.entries[..])
        IS(n <= 0 ? 0 : gaps_of(row, n - 1, m) + column_gap(row, n - 1, m));
    }

    FACT gaps_of_nothing: \forall logits row, real m; gaps_of(row, 0, m) == 0;
    FACT gaps_step: \forall logits row, integer i, n, real m; 0 <= i < n < i + 2 ==>
      gaps_of(row, n, m) == gaps_of(row, i, m) + column_gap(row, n - 1, m);

    logic real target_part(loss_row q) =
      times(logit_at(q.row, q.target) - peak_logit(q), 1 - exact(q.smoothing));
    logic real smoothing_part(loss_row q) =
      over(times(gaps_of(q.row, q.row.length, peak_logit(q)), exact(q.smoothing)), q.columns);
    logic real z_loss_part(loss_row q) = times(times(lse_of(q), exact(q.z_loss)), lse_of(q));
    logic real loss_of(loss_row q) =
      log_sum(q) - target_part(q) - smoothing_part(q) + z_loss_part(q);

    // An entry whose logit does not depend on x.
    logic boolean is_fixed(logit_stage s, logit_entry e) =
      e.role == ENTRY_CUT || (e.role == ENTRY_MASKED && s.fill != FILL_ADDS) ||
      kind_of(s.bias_format, e.bias_high * 0x100000000 + e.bias_low) == KIND_MINUS_INFINITY;

    // The same entry, without the steps that follow the cap.
    logic logit_entry up_to_cap(logit_stage s, logit_entry e) =
      \let shown = {e \with .role = (uint32_t)ENTRY_SHOWN};
      s.cap == CAP_AFTER_MASK ? e : s.cap == CAP_AFTER_BIAS ? shown :
      {{shown \with .bias_low = (uint32_t)0} \with .bias_high = (uint32_t)0};

    // The derivative of the cap is 1 - t^2, with t its result over softcap.
    logic real cap_slope(logit_stage s, logit_entry e) =
      \let t = over(logit(s, up_to_cap(s, e)), exact(s.softcap));
      s.cap == CAP_NONE ? 1 : times(1 - t, t + 1);
    logic real derivative(logit_stage s, logit_entry e) =
      \let size = times(cap_slope(s, e), exact(s.scale));
      is_fixed(s, e) ? 0 : s.is_scale_negative != 0 ? 0 - size : size;

    // Both are n times what they stand for.
    logic real gain_of(loss_row q) =
      times(times(times(lse_of(q), exact(q.z_loss)), 2) + 1, q.columns);
    logic real label_of(loss_row q, integer is_target) =
      is_target != 0 ? times(1 - exact(q.smoothing), q.columns) + exact(q.smoothing)
                     : exact(q.smoothing);

    logic real loss_gradient(loss_row q, integer i, integer is_target) =
      \let slope = derivative(q.row.stage, q.row.entries[i]);
      \let term = times(exponential_at(q.row, i, q.top), gain_of(q));
      over(over(times(term, slope), whole_sum(q.row, q.top)) - times(label_of(q, is_target), slope),
           q.columns);

    predicate is_loss_gradient(answer *dx, integer f, loss_row q, integer i) =
      answers(dx, f, i < q.row.length ? loss_gradient(q, i, 0) : loss_gradient(q, q.target, 1));
    predicate are_loss_gradients(answer *dx, integer f, loss_row q, integer n) =
      \forall integer i; 0 <= i < n ==> is_loss_gradient(dx + i, f, q, i);
*/
