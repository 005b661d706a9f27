#include "reference/stage.h"

#include "reference/signs.h"

#ifdef __FRAMAC__
#include "proofs/logic/factor.h"
#endif

/* ---- Kinds ---- */

/*@ assigns \nothing;
    ensures \result == cap_kind(stage, place, kind);
*/
static value_kind kind_after_cap(logit_stage stage, cap_place place, value_kind kind) {
    return stage.cap == place && kind != KIND_NAN ? KIND_FINITE : kind;
}

/*@ assigns \nothing;
    ensures \result == scaled_kind(stage, one);
*/
static value_kind kind_after_scale(logit_stage stage, logit_entry one) {
    const value_kind kind = encoding_classify(stage.format, encoding_join(one.x_high, one.x_low));
    if (kind == KIND_FINITE || kind == KIND_NAN) {
        return kind;
    }
    if (stage.scale.significand == 0) {
        return KIND_NAN;
    }
    return (kind == KIND_PLUS_INFINITY) != stage.is_scale_negative ? KIND_PLUS_INFINITY
                                                                   : KIND_MINUS_INFINITY;
}

/*@ assigns \nothing;
    ensures \result == biased_kind(stage, one);
*/
static value_kind kind_after_bias(logit_stage stage, logit_entry one) {
    const value_kind score = kind_after_cap(stage, CAP_AFTER_SCALE, kind_after_scale(stage, one));
    const value_kind bias =
        encoding_classify(stage.bias_format, encoding_join(one.bias_high, one.bias_low));
    if (score == KIND_FINITE) {
        return bias;
    }
    return bias == KIND_FINITE || bias == score ? score : KIND_NAN;
}

/*@ assigns \nothing;
    ensures \result == masked_kind(stage, one);
*/
static value_kind kind_after_mask(logit_stage stage, logit_entry one) {
    if (one.role == ENTRY_MASKED && stage.fill != FILL_ADDS) {
        return stage.fill == FILL_REPLACES ? KIND_FINITE : KIND_MINUS_INFINITY;
    }
    const value_kind bias =
        encoding_classify(stage.bias_format, encoding_join(one.bias_high, one.bias_low));
    return bias == KIND_MINUS_INFINITY
               ? bias
               : kind_after_cap(stage, CAP_AFTER_BIAS, kind_after_bias(stage, one));
}

value_kind stage_kind(logit_stage stage, logit_entry one) {
    if (one.role == ENTRY_SINK) {
        return encoding_classify(FORMAT_F32, encoding_join(one.x_high, one.x_low));
    }
    return one.role == ENTRY_CUT
               ? KIND_MINUS_INFINITY
               : kind_after_cap(stage, CAP_AFTER_MASK, kind_after_mask(stage, one));
}

/* ---- Values ---- */

/* For a t that is not positive, the power cannot overflow. If it underflows, the end stays strict,
 * so a saturated tanh is still known to fall short of 1. */
/*@ requires usable(t) && is_precision(precision);
    assigns ENDS(t);
    ensures \forall real a; \old(holds(t, a)) ==> holds(t, tanh_plus_one(a) - 1);
*/
static void tanh_of_negative(interval *t, int32_t precision) {
    const dyadic one = {1, 0}, two = {2, 0};
    interval divisor;
    interval_scale(t, two);
    interval_power(t, BASE_E);
    interval_init(&divisor, precision, one);
    interval_add(&divisor, t);
    interval_scale(t, two);
    interval_divide(t, &divisor);
    interval_move(t, one, false);
    interval_clear(&divisor);
}

/*@ requires usable(t) && is_precision(precision);
    assigns WHOLE(t);
    ensures usable: usable(t);
    ensures value: \forall real a; \old(holds(t, a)) ==> holds(t, tanh_of(a));
*/
static void take_tanh(interval *t, int32_t precision) {
    const dyadic zero = {0, 0};
    if (interval_is_below(t, zero, false)) {
        tanh_of_negative(t, precision);
    } else if (interval_is_above(t, zero, true)) {
        signs_negate(t, precision);
        tanh_of_negative(t, precision);
        signs_negate(t, precision);
    } else {
        interval_forget(t);
    }
}

/*@ requires usable(z) && is_precision(precision) && is_stage(stage);
    assigns WHOLE(z);
    ensures usable: usable(z);
    ensures value: \forall real v; \old(holds(z, v)) ==> holds(z, cap_value(stage, place, kind, v));
*/
static void cap(interval *z, int32_t precision, logit_stage stage, cap_place place,
                value_kind kind) {
    if (stage.cap != place) {
        return;
    }
    if (kind == KIND_PLUS_INFINITY || kind == KIND_MINUS_INFINITY) {
        interval_clear(z);
        interval_init(z, precision, (dyadic){0, 0});
        interval_move(z, stage.softcap, kind == KIND_PLUS_INFINITY);
        return;
    }
    interval divisor;
    interval_init(&divisor, precision, stage.softcap);
    interval_divide(z, &divisor);
    interval_clear(&divisor);
    take_tanh(z, precision);
    interval_scale(z, stage.softcap);
}

/*@ requires usable(z) && is_precision(precision) && is_stage(stage);
    assigns WHOLE(z);
    ensures usable: usable(z);
    ensures value: \forall real x; \old(holds(z, x)) ==> holds(z, scaled_value(stage, x));
*/
static void scale(interval *z, int32_t precision, logit_stage stage) {
    signs_scale(z, precision, stage.scale);
    if (stage.is_scale_negative) {
        signs_negate(z, precision);
    }
}

/*@ requires usable(z) && is_precision(precision) && is_stage(stage);
    assigns ENDS(z);
    ensures value: \forall real v; \old(holds(z, v)) ==>
      holds(z, v + times(value_of(stage.bias_format, bias_of(one)), exact(stage.slope)));
*/
static void add_bias(interval *z, int32_t precision, logit_stage stage, logit_entry one) {
    const uint64_t bias = encoding_join(one.bias_high, one.bias_low);
    if (encoding_key(stage.bias_format, bias) != 0) {
        interval offset;
        interval_init(&offset, precision, encoding_decode(stage.bias_format, bias));
        signs_scale(&offset, precision, stage.slope);
        interval_add(z, &offset);
        interval_clear(&offset);
    }
}

/*@ requires usable(z) && is_precision(precision) && is_stage(stage);
    assigns WHOLE(z);
    ensures usable: usable(z);
    ensures value: \forall real x; \old(holds(z, x)) ==> holds(z, masked_value(stage, one, x));
*/
static void apply_up_to_mask(interval *z, int32_t precision, logit_stage stage, logit_entry one) {
    if (one.role == ENTRY_MASKED && stage.fill == FILL_REPLACES) {
        interval_clear(z);
        interval_init(z, precision, stage.fill_value);
        return;
    }
    scale(z, precision, stage);
    cap(z, precision, stage, CAP_AFTER_SCALE, kind_after_scale(stage, one));
    add_bias(z, precision, stage, one);
    cap(z, precision, stage, CAP_AFTER_BIAS, kind_after_bias(stage, one));
    if (one.role == ENTRY_MASKED) {
        interval_move(z, stage.fill_value, true);
    }
}

void stage_apply(interval *z, int32_t precision, logit_stage stage, logit_entry one) {
    apply_up_to_mask(z, precision, stage, one);
    cap(z, precision, stage, CAP_AFTER_MASK, kind_after_mask(stage, one));
}

void stage_init(interval *z, int32_t precision, logit_stage stage, logit_entry one) {
    const format_id format = one.role == ENTRY_SINK ? FORMAT_F32 : stage.format;
    interval_init(z, precision, encoding_decode(format, encoding_join(one.x_high, one.x_low)));
    if (one.role != ENTRY_SINK) {
        stage_apply(z, precision, stage, one);
    }
}
