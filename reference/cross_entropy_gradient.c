/* The gradient of the loss. The divisions by the sum and by the number of columns come last, so
 * that a result which is a short number, as on a flat row, comes out exact. */
#include "reference/cross_entropy.h"

#include "reference/rounding.h"
#include "reference/signs.h"

#ifdef __FRAMAC__
#include "proofs/logic/factor.h"
#endif

/*@ assigns \nothing;
    ensures \result == up_to_cap(stage, one);
*/
static logit_entry entry_up_to_cap(logit_stage stage, logit_entry one) {
    if (stage.cap == CAP_AFTER_MASK) {
        return one;
    }
    one.role = ENTRY_SHOWN;
    if (stage.cap != CAP_AFTER_BIAS) {
        one.bias_low = 0;
        one.bias_high = 0;
    }
    return one;
}

/*@ requires \valid(slope) && is_precision(precision) && is_stage(stage);
    assigns WHOLE(slope);
    ensures usable: usable(slope);
    ensures value: holds(slope, cap_slope(stage, one));
*/
static void init_cap_slope(interval *slope, int32_t precision, logit_stage stage, logit_entry one) {
    interval_init(slope, precision, (dyadic){1, 0});
    if (stage.cap == CAP_NONE) {
        return;
    }
    interval t;
    interval softcap;
    stage_init(&t, precision, stage, entry_up_to_cap(stage, one));
    /*@ assert holds(&t, logit(stage, up_to_cap(stage, one))); */
    interval_init(&softcap, precision, stage.softcap);
    interval_divide(&t, &softcap);
    interval_subtract(slope, &t);
    interval_move(&t, (dyadic){1, 0}, true);
    signs_multiply(slope, precision, &t);
    interval_clear(&softcap);
    interval_clear(&t);
}

/*@ requires \valid(slope) && is_precision(precision) && is_stage(stage);
    assigns WHOLE(slope);
    ensures usable: usable(slope);
    ensures value: holds(slope, derivative(stage, one));
*/
static void init_derivative(interval *slope, int32_t precision, logit_stage stage,
                            logit_entry one) {
    const uint64_t bias = encoding_join(one.bias_high, one.bias_low);
    if (one.role == ENTRY_CUT || (one.role == ENTRY_MASKED && stage.fill != FILL_ADDS) ||
        encoding_classify(stage.bias_format, bias) == KIND_MINUS_INFINITY) {
        interval_init(slope, precision, (dyadic){0, 0});
        return;
    }
    init_cap_slope(slope, precision, stage, one);
    signs_scale(slope, precision, stage.scale);
    if (stage.is_scale_negative) {
        signs_negate(slope, precision);
    }
}

/*@ requires \valid(label) && is_precision(precision);
    assigns WHOLE(label);
    ensures usable: usable(label);
    ensures value: holds(label, label_of(q, is_target));
*/
static void init_label(interval *label, int32_t precision, loss_row q, bool is_target) {
    interval_init(label, precision, (dyadic){is_target ? 1 : 0, 0});
    if (is_target) {
        interval_move(label, q.smoothing, false);
        signs_scale(label, precision, (dyadic){q.columns, 0});
    }
    interval_move(label, q.smoothing, true);
}

/* What is the same for every entry. */
#define ARE_SHARED(q)                                                                              \
    (is_loss_row(q) && usable(peak) && holds(peak, peak_logit(q)) && usable(sum) &&                \
     holds(sum, whole_sum((q).row, (q).top)) && whole_sum((q).row, (q).top) > 0 && usable(gain) && \
     holds(gain, gain_of(q)))

/*@ requires \valid(dx) && is_precision(precision) && ARE_SHARED(q) && i < q.row.length;
    assigns FIELDS(dx);
    ensures \result != 0 ==> answers(dx, format, loss_gradient(q, i, is_target));
*/
static bool settle_entry(answer *dx, format_id format, loss_row q, size_t i, bool is_target,
                         const interval *peak, const interval *sum, const interval *gain,
                         int32_t precision) {
    interval slope;
    interval result;
    interval label;
    interval columns;
    logits_init_exponential(&result, precision, q.row, i, q.top, peak);
    signs_multiply(&result, precision, gain);
    /*@ assert holds(&result, times(exponential_at(q.row, i, q.top), gain_of(q))); */
    init_derivative(&slope, precision, q.row.stage, q.row.entries[i]);
    signs_multiply(&result, precision, &slope);
    /*@ assert holds(sum, whole_sum(q.row, q.top)); */
    interval_divide(&result, sum);
    init_label(&label, precision, q, is_target);
    signs_multiply(&label, precision, &slope);
    interval_subtract(&result, &label);
    interval_init(&columns, precision, (dyadic){q.columns, 0});
    interval_divide(&result, &columns);
    /*@ assert holds(&result, loss_gradient(q, i, is_target)); */
    const bool settled = rounding_settle(dx, format, &result);
    interval_clear(&columns);
    interval_clear(&label);
    interval_clear(&result);
    interval_clear(&slope);
    return settled;
}

/* Answers from `first` on, and returns the first that needs more precision. */
/*@ requires \valid(dx + (0 .. q.row.length)) && is_precision(precision) && ARE_SHARED(q);
    requires \separated(dx + (0 .. q.row.length), peak, sum, gain);
    requires first <= q.row.length + 1 && are_loss_gradients(dx, format, q, first);
    assigns dx[0 .. q.row.length];
    ensures \result <= q.row.length + 1 && are_loss_gradients(dx, format, q, \result);
*/
static size_t settle_entries(answer *dx, format_id format, loss_row q, size_t first,
                             const interval *peak, const interval *sum, const interval *gain,
                             int32_t precision) {
    size_t i = first;
    /*@ loop invariant 0 <= i <= q.row.length + 1 && are_loss_gradients(dx, format, q, i);
        loop assigns i, dx[0 .. q.row.length];
        loop variant q.row.length + 1 - i;
    */
    while (i <= q.row.length && settle_entry(dx + i, format, q, i < q.row.length ? i : q.target,
                                             i == q.row.length, peak, sum, gain, precision)) {
        /*@ assert is_loss_gradient(dx + i, format, q, i); */
        i++;
    }
    return i;
}

/*@ requires \valid(dx + (0 .. q.row.length)) && is_precision(precision);
    requires is_loss_row(q) && q.top < q.row.length;
    requires first <= q.row.length + 1 && are_loss_gradients(dx, format, q, first);
    assigns dx[0 .. q.row.length];
    ensures \result <= q.row.length + 1 && are_loss_gradients(dx, format, q, \result);
*/
static size_t attempt(answer *dx, format_id format, loss_row q, size_t first, int32_t precision) {
    interval peak;
    interval sum;
    interval gain;
    stage_init(&peak, precision, q.row.stage, q.row.entries[q.top]);
    logits_init_sum(&sum, precision, q.row, q.top, &peak);
    interval_init(&gain, precision, (dyadic){0, 0});
    interval_add(&gain, &sum);
    /*@ assert holds(&gain, whole_sum(q.row, q.top)); */
    interval_logarithm(&gain, BASE_E);
    interval_add(&gain, &peak);
    /*@ assert holds(&gain, lse_of(q)); */
    signs_scale(&gain, precision, q.z_loss);
    signs_scale(&gain, precision, (dyadic){2, 0});
    interval_move(&gain, (dyadic){1, 0}, true);
    signs_scale(&gain, precision, (dyadic){q.columns, 0});
    const size_t done = settle_entries(dx, format, q, first, &peak, &sum, &gain, precision);
    interval_clear(&gain);
    interval_clear(&sum);
    interval_clear(&peak);
    return done;
}

bool reference_cross_entropy_gradient(answer *dx, format_id format, loss_row q) {
    if (!cross_entropy_has_softmax(q)) {
        rounding_fill(dx, q.row.length + 1, format, KIND_NAN);
        return true;
    }
    size_t done = 0;
    /*@ loop invariant PRECISION_FIRST <= precision;
        loop invariant done <= q.row.length + 1 && are_loss_gradients(dx, format, q, done);
        loop assigns precision, done, dx[0 .. q.row.length];
        loop variant PRECISION_CAP - precision;
    */
    for (int32_t precision = PRECISION_FIRST; precision <= PRECISION_CAP; precision *= 2) {
        done = attempt(dx, format, q, done, precision);
        if (done > q.row.length) {
            return true;
        }
    }
    return false;
}
