/* docs/training.md derives the bounds. */
#include "harness/judge/operations/cross_entropy.h"

#include "harness/judge/row_sum.h"

static long double logit_at(const row_sum *found, size_t i) {
    return found->logits.z[i] +
           (long double)(found->logits.rest != NULL ? found->logits.rest[i] : 0);
}

/* Adds what the logit of column `i` brings to the errors of the loss. */
static void weigh_errors(loss_facts *own, const row_sum *found, const signature *kind, size_t i,
                         double weight) {
    if (stage_terms(kind) != 0) {
        own->full_error += weight * found->logits.full_error[i];
        own->half_error += weight * found->logits.half_error[i];
    }
}

/* The mean distance of the columns from the maximum. */
static long double mean_distance(loss_facts *own, const row_sum *found, const batch *data) {
    const double count = (double)data->columns;
    long double sum = 0, errors = 0;
    for (size_t i = 0; i < data->columns; i++) {
        const long double distance = found->maximum - logit_at(found, i), next = sum + distance;
        errors += distance - (next - sum);
        sum = next;
        own->mean += fabs(found->logits.z[i]) / count;
        weigh_errors(own, found, &data->kind, i, own->smoothing / count);
    }
    return isinf(sum) ? sum : (sum + errors) / count;
}

static void estimate_loss(row_truth *truth, const row_sum *found, const batch *data) {
    const size_t target = (size_t)batch_value(data, LOSS_TARGET, 0);
    const long double lse = found->maximum + found->logarithm;
    loss_facts *own = &truth->facts.loss;
    *own = (loss_facts){.lse = (double)lse,
                        .smoothing = batch_parameter(data, LOSS_SMOOTHING, 0),
                        .z_loss = batch_parameter(data, LOSS_Z_LOSS, 0),
                        .scale = fabs(stage_of(data).scale),
                        .target = fabs(found->logits.z[target])};
    weigh_errors(own, found, &data->kind, target, 1 - own->smoothing);
    long double loss = found->logarithm + own->z_loss * lse * lse +
                       (1.0L - own->smoothing) * (found->maximum - logit_at(found, target));
    loss += own->smoothing > 0 ? own->smoothing * mean_distance(own, found, data) : 0;
    const double size =
        (double)(fabsl(found->maximum) + found->logarithm) + row_doubts_its_logits(&truth->facts);
    const bool is_impossible = isinf(own->target) || isinf(own->mean);
    const output_truth *output = &truth->of[LOSS_VALUE];
    truth_set(output, 0, is_impossible ? INFINITY : loss);
    own->value = output->value[0];
    output->magnitude[0] =
        is_impossible ? 0
                      : size + own->target + own->smoothing * own->mean + own->z_loss * size * size;
}

long double cross_entropy_derivative(const stage_row *stage, size_t i, bool is_fine) {
    const bool is_masked = stage_masks(stage, i);
    const double bias = stage->bias.data != NULL ? array_value(stage->bias, i) : 0;
    if (i >= stage->length || (is_masked && stage->fill != FILL_ADDS) || bias == -INFINITY) {
        return NAN;
    }
    if (stage->cap == CAP_NONE) {
        return stage->scale;
    }
    long double capped = (long double)stage->scale * array_value(stage->x, i);
    capped += stage->cap != CAP_AFTER_SCALE ? (long double)stage->slope * bias : 0;
    capped += stage->cap == CAP_AFTER_MASK && is_masked ? stage->fill_value : 0;
    capped /= stage->softcap;
    const long double t = is_fine ? tanhl(capped) : tanh((double)capped);
    return stage->scale * (1 - t * t);
}

/* The probability's part is the magnitude, and the label's is the mass. Neither counts the cap's
 * derivative, whose error is absolute. */
static void estimate_gradient(row_truth *truth, const row_sum *found, const batch *data) {
    const loss_facts *own = &truth->facts.loss;
    const output_truth *dx = &truth->of[LOSS_DX];
    const stage_row stage = stage_of(data);
    const size_t target = (size_t)batch_value(data, LOSS_TARGET, 0);
    const bool is_fine = truth_is_fine(&data->kind);
    const long double gain = 1 + 2 * own->z_loss * (found->maximum + found->logarithm);
    const double gain_size =
        1 + 2 * own->z_loss * (double)(fabsl(found->maximum) + found->logarithm + 1);
    const long double share = (long double)own->smoothing / data->columns, inverse = 1 / found->sum;
    for (size_t i = 0; i < dx->count; i++) {
        const long double slope = cross_entropy_derivative(&stage, i, is_fine);
        const long double p = (is_fine ? terms_fine(&found->fine, i) : found->term[i]) * inverse;
        const long double label = share + (i == target ? 1.0L - own->smoothing : 0);
        const bool is_fixed = isnan(slope);
        truth_set(dx, i, is_fixed ? 0 : slope * (gain * p - label));
        dx->magnitude[i] = own->scale * gain_size * (double)p;
        dx->mass[i] = own->scale * ((double)share + (i == target));
        dx->distance[i] = is_fixed ? INFINITY : isinf(found->distance[i]) ? 0 : found->distance[i];
        if (dx->full_error != NULL) {
            dx->full_error[i] = found->logits.full_error[i];
            dx->half_error[i] = found->logits.half_error[i];
        }
    }
}

static void estimate(row_truth *truth, const batch *data, double *work) {
    const bool is_ignored = cross_entropy_is_ignored(data);
    const row_sum found = is_ignored ? (row_sum){0} : row_sum_find(truth, data, work);
    truth->of[LOSS_DX].adds_mass = true;
    if (is_ignored) {
        truth->facts = (row_facts){0};
        terms_set_margin(truth, &data->kind, 0);
    }
    if (!found.is_ordinary) {
        terms_fill_special(&truth->of[LOSS_VALUE], is_ignored ? 0 : NAN);
        terms_fill_special(&truth->of[LOSS_DX], is_ignored ? 0 : NAN);
        return;
    }
    estimate_loss(truth, &found, data);
    estimate_gradient(truth, &found, data);
    const loss_facts *own = &truth->facts.loss;
    truth->tiny *= 2 + own->scale * (1 + 2 * own->z_loss * fabs(own->lse));
}

/* Kernels differ on where the NaN of a row without a softmax reaches. An ignored row has none. */
static bound special_bound(tensor_id tensor, const row_facts *facts) {
    if (tensor == LOSS_VALUE) {
        return (bound){.expect = facts->has_nan ? EXPECT_NUMBER : EXPECT_GRADIENT};
    }
    if (row_is_masked(facts)) {
        return (bound){.expect = facts->has_masked ? EXPECT_NOTHING : EXPECT_GRADIENT};
    }
    return (bound){.expect = facts->has_nan && !facts->has_masked ? EXPECT_GRADIENT
                                                                  : EXPECT_SOME_SPECIAL};
}

/* How far from `loss` a value within `error` of it can be, once it is rounded to `format`. */
static double staged_error(format_id format, double loss, double error) {
    return fmax(fabs(dtype_round(format, loss - error) - loss),
                fabs(dtype_round(format, loss + error) - loss));
}

/* `of_lse` is the absolute error of the log-sum-exp. */
static bound loss_bound(const arithmetic *steps, const row_facts *facts, double of_lse) {
    const loss_facts *own = &facts->loss;
    const double u = steps->full_unit, h = steps->half_unit, lse = fabs(own->lse) + of_lse;
    if (isinf(own->target) || isinf(own->mean)) {
        return (bound){.expect = EXPECT_LOGARITHM};
    }
    const double largest = dtype_largest(signature_format(&steps->claim->kind, LOSS_VALUE));
    if (own->target > largest ||
        (own->mean + lse) * (double)facts->length * (own->smoothing > 0) > largest / 2 ||
        (own->z_loss > 0 && lse > sqrt(largest) / 2) ||
        (h > 0 && own->value > steps->largest / 2)) {
        return (bound){.expect = EXPECT_NOTHING, .normalizer = INFINITY};
    }
    const double depth =
        arithmetic_depth(steps, &(row_facts){.length = facts->length, .live = facts->length});
    const bool is_plain = own->smoothing == 0 && own->z_loss == 0;
    const double absolute = of_lse * (1 + 2 * own->z_loss * lse) + u * own->full_error +
                            h * own->half_error +
                            own->smoothing * expm1(depth * steps->addition) * (own->mean + lse);
    const double narrow = steps->staging + (is_plain ? 2 : 6) * h;
    double whole = absolute + (own->value + absolute) * expm1(narrow) + steps->staging_underflow;
    if (is_plain && steps->staging > 0 && h == 0) {
        const double before = absolute + 3 * u * own->value;
        whole = fmin(whole,
                     fmax(absolute, staged_error(steps->claim->kind.format, own->value, before)));
    }
    return (bound){.expect = EXPECT_LOGARITHM,
                   .relative = (is_plain ? 2 : 13) * u,
                   .absolute = whole + 2 * steps->rounding_underflow};
}

/* The absolute error of 1 - t^2, with t the cap's tanh. */
static double derivative_error(const arithmetic *steps, const row_facts *facts) {
    const signature *kind = &steps->claim->kind;
    const stage_facts *stage = &facts->stage;
    if (!stage_takes(kind, TERM_SOFTCAP)) {
        return 0;
    }
    const double u = steps->full_unit, h = steps->half_unit;
    const double before = u * fmax(stage->full.near, stage->full.middle) +
                          h * fmax(stage->half.near, stage->half.middle);
    const double t = logits_tanh_error(kind, u, h) +
                     (kind->stage.cap != CAP_AFTER_SCALE ? before / stage->softcap : 0);
    return t * (2 + t) + 3 * steps->rounding;
}

static bound gradient_bound(const arithmetic *steps, const row_facts *facts, double of_lse) {
    const loss_facts *own = &facts->loss;
    const error_bound term = arithmetic_term(steps, facts);
    const double per_distance = steps->per_distance + arithmetic_late_scale(steps, facts);
    /* The product with the gain and its two steps, the difference, and the derivative's two. */
    const double last = 6 * steps->rounding + derivative_error(steps, facts);
    /* A probability is a term over the sum, or e^(z - lse), whose distance is longer by log s. */
    const double relative = of_lse * (1 + 2 * own->z_loss) + per_distance * log(facts->sum) +
                            term.relative + 2 * steps->division + last;
    const double lost = term.absolute + steps->exponential_underflow + steps->flushing +
                        steps->reciprocal_underflow + 2 * steps->rounding_underflow;
    return (bound){.expect = EXPECT_GRADIENT,
                   .relative = relative,
                   .relative_per_distance = per_distance,
                   .absolute = lost * exp(fmin(relative, 200)) * fmax(own->scale, 1) *
                               (1 + 2 * own->z_loss * fabs(own->lse)),
                   .absolute_per_mass =
                       steps->rounding == 0
                           ? 0
                           : expm1(last + steps->division + steps->staging) +
                                 (truth_is_fine(&steps->claim->kind) ? 0 : 0x1p-48)};
}

static bound bound_of(tensor_id tensor, const arithmetic *steps, const row_facts *facts) {
    if (row_is_special(facts)) {
        return special_bound(tensor, facts);
    }
    const double sum = arithmetic_normalizer(steps, facts, arithmetic_depth(steps, facts));
    const double logarithm = arithmetic_logarithm(steps, facts, sum);
    /* The loss has 32 bits, so m + log s is held in as many, whatever the class. */
    const double held = steps->full_unit * (fabs(facts->loss.lse) + logarithm);
    bound limit =
        (tensor == LOSS_VALUE ? loss_bound : gradient_bound)(steps, facts, logarithm + held);
    limit.normalizer += sum + held;
    return limit;
}

static const char *explain(const batch *row) {
    const double loss = batch_value(row, LOSS_VALUE, 0);
    if (cross_entropy_is_ignored(row)) {
        return "The target is the ignore-index, so the loss and the gradient are 0.";
    }
    if (isnan(loss)) {
        return "A row with a NaN or a +inf, or of all -inf, has no softmax, and so no loss.";
    }
    return isinf(loss) ? "A logit of -inf makes the loss +inf: at the target, or anywhere under "
                         "smoothing. The gradient stays finite."
                       : NULL;
}

const rules cross_entropy_judging = {
    .arrays =
        {[LOSS_VALUE] = WITH_MAGNITUDE, [LOSS_DX] = WITH_DISTANCE | WITH_MAGNITUDE | WITH_MASS},
    .estimate = estimate,
    .bound = bound_of,
    .explain = explain};
