/* The loss. Every logit is counted from the top entry's, so that a large one cancels exactly. */
#include "reference/cross_entropy.h"

#include "reference/rounding.h"
#include "reference/signs.h"

#ifdef __FRAMAC__
#include "proofs/logic/factor.h"
#endif

bool cross_entropy_has_softmax(loss_row q) {
    return !logits_contain(q.row, KIND_NAN) && !logits_contain(q.row, KIND_PLUS_INFINITY) &&
           q.top < q.row.length;
}

/*@ requires usable(loss) && usable(peak) && \separated(loss, peak) && is_precision(precision);
    requires is_loss_row(q) && holds(peak, peak_logit(q));
    assigns ENDS(loss);
    ensures \forall real v; \old(holds(loss, v)) ==> holds(loss, v - target_part(q));
*/
static void subtract_target(interval *loss, int32_t precision, loss_row q, const interval *peak) {
    interval gap;
    interval weight;
    logits_init_gap(&gap, precision, q.row, q.target, q.top, peak);
    interval_init(&weight, precision, (dyadic){1, 0});
    interval_move(&weight, q.smoothing, false);
    signs_multiply(&gap, precision, &weight);
    /*@ assert holds(&gap, target_part(q)); */
    interval_subtract(loss, &gap);
    interval_clear(&weight);
    interval_clear(&gap);
}

/*@ requires usable(gaps) && usable(peak) && \separated(gaps, peak) && is_precision(precision);
    requires is_loss_row(q) && i < q.row.length && holds(peak, peak_logit(q));
    assigns ENDS(gaps);
    ensures \forall real v; \old(holds(gaps, v)) ==>
      holds(gaps, v + column_gap(q.row, i, peak_logit(q)));
*/
static void add_gap(interval *gaps, int32_t precision, loss_row q, size_t i, const interval *peak) {
    if (q.row.entries[i].role != ENTRY_SINK) {
        interval gap;
        logits_init_gap(&gap, precision, q.row, i, q.top, peak);
        signs_scale(&gap, precision, (dyadic){q.row.entries[i].count, 0});
        interval_add(gaps, &gap);
        interval_clear(&gap);
    }
}

/*@ requires usable(loss) && usable(peak) && \separated(loss, peak) && is_precision(precision);
    requires is_loss_row(q) && holds(peak, peak_logit(q));
    assigns ENDS(loss);
    ensures \forall real v; \old(holds(loss, v)) ==> holds(loss, v - smoothing_part(q));
*/
static void subtract_mean(interval *loss, int32_t precision, loss_row q, const interval *peak) {
    interval gaps;
    interval columns;
    interval_init(&gaps, precision, (dyadic){0, 0});
    /*@ loop invariant 0 <= i <= q.row.length && holds(peak, peak_logit(q));
        loop invariant q.smoothing.significand != 0 ==>
          holds(&gaps, gaps_of(q.row, i, peak_logit(q)));
        loop invariant q.smoothing.significand == 0 ==> holds(&gaps, 0);
        loop assigns i, ENDS(&gaps);
        loop variant q.row.length - i;
    */
    for (size_t i = 0; q.smoothing.significand != 0 && i < q.row.length; i++) {
        add_gap(&gaps, precision, q, i, peak);
    }
    signs_scale(&gaps, precision, q.smoothing);
    /*@ assert holds(&gaps,
          times(gaps_of(q.row, q.row.length, peak_logit(q)), exact(q.smoothing))); */
    interval_init(&columns, precision, (dyadic){q.columns, 0});
    interval_divide(&gaps, &columns);
    /*@ assert holds(&gaps, smoothing_part(q)); */
    interval_subtract(loss, &gaps);
    interval_clear(&columns);
    interval_clear(&gaps);
}

/*@ requires usable(loss) && usable(lse) && \separated(loss, lse) && is_precision(precision);
    requires holds(lse, lse_of(q));
    assigns ENDS(loss);
    ensures \forall real v; \old(holds(loss, v)) ==> holds(loss, v + z_loss_part(q));
*/
static void add_z_loss(interval *loss, int32_t precision, loss_row q, const interval *lse) {
    interval part;
    interval_init(&part, precision, (dyadic){0, 0});
    interval_add(&part, lse);
    /*@ assert holds(&part, lse_of(q)); */
    signs_scale(&part, precision, q.z_loss);
    if (q.z_loss.significand != 0) {
        signs_multiply(&part, precision, lse);
    }
    /*@ assert holds(&part, z_loss_part(q)); */
    interval_add(loss, &part);
    interval_clear(&part);
}

/*@ requires \valid(loss) && is_precision(precision) && is_loss_row(q) && q.top < q.row.length;
    assigns FIELDS(loss);
    ensures \result != 0 ==> answers(loss, format, loss_of(q));
*/
static bool attempt(answer *loss, int32_t precision, format_id format, loss_row q) {
    interval peak;
    interval result;
    interval lse;
    stage_init(&peak, precision, q.row.stage, q.row.entries[q.top]);
    logits_init_sum(&result, precision, q.row, q.top, &peak);
    interval_logarithm(&result, BASE_E);
    /*@ assert holds(&result, log_sum(q)); */
    interval_init(&lse, precision, (dyadic){0, 0});
    interval_add(&lse, &result);
    /*@ assert holds(&lse, log_sum(q)); */
    interval_add(&lse, &peak);
    /*@ assert holds(&lse, lse_of(q)); */
    subtract_target(&result, precision, q, &peak);
    subtract_mean(&result, precision, q, &peak);
    add_z_loss(&result, precision, q, &lse);
    /*@ assert holds(&result, loss_of(q)); */
    const bool settled = rounding_settle(loss, format, &result);
    interval_clear(&lse);
    interval_clear(&result);
    interval_clear(&peak);
    return settled;
}

bool reference_cross_entropy(answer *loss, format_id format, loss_row q) {
    if (!cross_entropy_has_softmax(q)) {
        rounding_special(loss, format, KIND_NAN);
        return true;
    }
    if (stage_kind(q.row.stage, q.row.entries[q.target]) == KIND_MINUS_INFINITY ||
        (q.smoothing.significand != 0 && logits_contain(q.row, KIND_MINUS_INFINITY))) {
        rounding_special(loss, format, KIND_PLUS_INFINITY);
        return true;
    }
    /*@ loop invariant PRECISION_FIRST <= precision;
        loop assigns precision, FIELDS(loss);
        loop variant PRECISION_CAP - precision;
    */
    for (int32_t precision = PRECISION_FIRST; precision <= PRECISION_CAP; precision *= 2) {
        if (attempt(loss, precision, format, q)) {
            return true;
        }
    }
    return false;
}
