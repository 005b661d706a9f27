/* What the logit of an entry is. Each step has a kind, and a value if that kind is finite. */
#pragma once

#include "reference/encoding.h"

#ifdef OPEN_STAGE
#include "proofs/logic/open.h"
#else
#include "proofs/logic/closed.h"
#endif

/*@ predicate is_stage(logit_stage s) =
      s.scale.significand >= 0 && s.softcap.significand > 0 && s.slope.significand > 0;
*/

#ifdef OPEN_STAGE
#define STEP logit_stage s, logit_entry e

/*@ logic integer x_of(logit_entry e) = e.x_high * 0x100000000 + e.x_low;
    logic integer bias_of(logit_entry e) = e.bias_high * 0x100000000 + e.bias_low;

    // 1 + tanh(t), which is 2 e^2t / (e^2t + 1). The other half follows since tanh is odd.
    logic real tanh_plus_one(real t) =
      over(times(power(BASE_E, times(t, 2)), 2), power(BASE_E, times(t, 2)) + 1);
    logic real tanh_of(real t) = t < 0 ? tanh_plus_one(t) - 1 : 1 - tanh_plus_one(0 - t);

    logic integer cap_kind(logit_stage s, integer place, integer kind) =
      s.cap == place && kind != KIND_NAN ? KIND_FINITE : kind;
    logic real cap_value(logit_stage s, integer place, integer kind, real v) =
      s.cap != place ? v :
      kind == KIND_PLUS_INFINITY ? exact(s.softcap) :
      kind == KIND_MINUS_INFINITY ? -exact(s.softcap)
                                  : times(tanh_of(over(v, exact(s.softcap))), exact(s.softcap));

    logic integer scaled_kind(STEP) =
      \let kind = kind_of(s.format, x_of(e));
      kind == KIND_FINITE || kind == KIND_NAN ? kind :
      s.scale.significand == 0 ? KIND_NAN :
      (kind == KIND_PLUS_INFINITY) == (s.is_scale_negative == 0) ? KIND_PLUS_INFINITY
                                                                 : KIND_MINUS_INFINITY;
    logic real scaled_value(logit_stage s, real x) =
      \let size = times(x, exact(s.scale));
      s.is_scale_negative != 0 ? -size : size;

    logic integer sum_kind(integer a, integer b) =
      a == KIND_FINITE ? b : b == KIND_FINITE || a == b ? a : KIND_NAN;
    logic integer biased_kind(STEP) =
      sum_kind(cap_kind(s, CAP_AFTER_SCALE, scaled_kind(s, e)), kind_of(s.bias_format, bias_of(e)));
    logic real biased_value(STEP, real x) =
      cap_value(s, CAP_AFTER_SCALE, scaled_kind(s, e), scaled_value(s, x)) +
      times(value_of(s.bias_format, bias_of(e)), exact(s.slope));

    // A bias of -inf hides an entry whatever its x.
    logic integer masked_kind(STEP) =
      e.role == ENTRY_MASKED && s.fill == FILL_REPLACES ? KIND_FINITE :
      (e.role == ENTRY_MASKED && s.fill != FILL_ADDS) ||
      kind_of(s.bias_format, bias_of(e)) == KIND_MINUS_INFINITY
        ? KIND_MINUS_INFINITY : cap_kind(s, CAP_AFTER_BIAS, biased_kind(s, e));
    logic real masked_value(STEP, real x) =
      (e.role == ENTRY_MASKED && s.fill == FILL_REPLACES
         ? 0 : cap_value(s, CAP_AFTER_BIAS, biased_kind(s, e), biased_value(s, e, x))) +
      (e.role == ENTRY_MASKED ? exact(s.fill_value) : 0);
*/
#endif

/*@ axiomatic Stage {
      logic integer logit_kind(logit_stage s, logit_entry e)
        IS(e.role == ENTRY_SINK ? kind_of(FORMAT_F32, x_of(e)) :
           e.role == ENTRY_CUT ? KIND_MINUS_INFINITY
                               : cap_kind(s, CAP_AFTER_MASK, masked_kind(s, e)));
      // With a real number in place of the entry's finite x, such as a score of attention.
      logic real logit_with(logit_stage s, logit_entry e, real x)
        IS(cap_value(s, CAP_AFTER_MASK, masked_kind(s, e), masked_value(s, e, x)));
      logic real logit(logit_stage s, logit_entry e)
        IS(e.role == ENTRY_SINK
             ? value_of(FORMAT_F32, x_of(e))
             : logit_with(s, e, value_of(s.format, x_of(e))));
    }
*/
