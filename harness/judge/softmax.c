/* The rules of softmax, log_softmax and logsumexp. */
#include "harness/judge/rules.h"

#include "harness/judge/terms.h"

#include <math.h>

/* Decodes the row into `work` and surveys it. True if it has an ordinary answer. */
static bool survey(row_truth *truth, const batch *data, double *work) {
    dtype_decode_row(work, data->kind.format, data->bits[SLOT_X], data->columns);
    terms_survey(&truth->facts, work, data->columns);
    truth->margin = terms_margin(data->columns);
    return !row_is_broken(&truth->facts) && !row_is_masked(&truth->facts);
}

/* `nothing` is the result of an entry whose probability is zero. */
static void fill_special(row_truth *truth, const batch *data, double nothing) {
    const bool gives_zero = row_is_masked(&truth->facts) &&
                            data->kind.convention[CONVENTION_MASKED_ROW] == MASKED_GIVES_ZERO;
    terms_fill(truth->slot[SLOT_Y].value, data->columns, gives_zero ? nothing : NAN);
    terms_fill(truth->slot[SLOT_Y].distance, data->columns, INFINITY);
}

static void estimate_softmax(row_truth *truth, const batch *data, double *work) {
    if (!survey(truth, data, work)) {
        fill_special(truth, data, 0);
        return;
    }
    const truth_slot *y = &truth->slot[SLOT_Y];
    terms_exponentials(y->value, y->distance, work, y->count, truth->facts.maximum, false);
    truth->facts.sum = terms_total(y->value, y->count);
    const double reciprocal = 1 / truth->facts.sum;
    for (size_t i = 0; i < y->count; i++) {
        y->value[i] *= reciprocal;
    }
}

static void estimate_log_softmax(row_truth *truth, const batch *data, double *work) {
    if (!survey(truth, data, work)) {
        fill_special(truth, data, -INFINITY);
        return;
    }
    const truth_slot *y = &truth->slot[SLOT_Y];
    terms_exponentials(y->value, y->distance, work, y->count, truth->facts.maximum, false);
    const double logarithm = terms_logarithm(&truth->facts, y->value, y->count);
    for (size_t i = 0; i < y->count; i++) {
        y->value[i] = -y->distance[i] - logarithm;
    }
}

static void estimate_logsumexp(row_truth *truth, const batch *data, double *work) {
    const truth_slot *y = &truth->slot[SLOT_Y];
    row_facts *facts = &truth->facts;
    if (!survey(truth, data, work)) {
        y->value[0] = facts->has_nan ? NAN : facts->maximum;
        y->magnitude[0] = 0;
        return;
    }
    double *term = work + data->columns;
    terms_exponentials(term, term + data->columns, work, data->columns, facts->maximum, false);
    const double logarithm = terms_logarithm(facts, term, data->columns);
    y->value[0] = facts->maximum + logarithm;
    y->magnitude[0] = fabs(facts->maximum) + logarithm;
}

static bool is_special(const row_facts *facts) {
    return row_is_broken(facts) || row_is_masked(facts);
}

static bound bound_softmax(slot_id slot, const arithmetic *steps, const row_facts *facts) {
    (void)slot;
    if (is_special(facts)) {
        return (bound){.expect = EXPECT_NONNEGATIVE};
    }
    const double sum = arithmetic_normalizer(steps, facts, arithmetic_depth(steps, facts));
    /* Dividing by the sum may be multiplying by its reciprocal, which f16 can hold only roughly. */
    const double lost = steps->reciprocal_underflow * facts->sum;
    const double common = sum + steps->division + (lost < 1 ? -log1p(-lost) : INFINITY);
    const error_bound term = arithmetic_term(steps, facts);
    const double relative = term.relative + steps->division;
    /* What a term loses to underflow is divided by the sum; what the quotient loses is not. */
    const double scaled = term.absolute * exp(fmin(common + relative, 200)) / facts->sum;
    return (bound){.expect = EXPECT_NONNEGATIVE,
                   .relative = relative,
                   .relative_per_distance = steps->per_distance,
                   .absolute = scaled + steps->exponential_underflow,
                   .common = common,
                   .normalizer = common};
}

static bound bound_log_softmax(slot_id slot, const arithmetic *steps, const row_facts *facts) {
    (void)slot;
    if (is_special(facts)) {
        return (bound){.expect = EXPECT_LOGARITHM};
    }
    const double sum = arithmetic_normalizer(steps, facts, arithmetic_depth(steps, facts));
    const double logarithm = arithmetic_logarithm(steps, facts, sum);
    /* x-m is rounded, and so is its difference with the logarithm. Nothing grows with |m|. */
    return (bound){.expect = EXPECT_LOGARITHM,
                   .absolute = logarithm + (log(facts->sum) + logarithm) * steps->rounding,
                   .absolute_per_distance = expm1(2 * steps->rounding),
                   .normalizer = sum};
}

bound logsumexp_bound(const arithmetic *steps, const row_facts *facts, double depth) {
    const double sum = arithmetic_normalizer(steps, facts, depth);
    const double logarithm = arithmetic_logarithm(steps, facts, sum);
    const double result = fabs(facts->maximum + log(facts->sum)) + logarithm;
    return (bound){.expect = EXPECT_LOGARITHM,
                   .absolute = logarithm + result * steps->rounding,
                   .normalizer = sum};
}

static bound bound_logsumexp(slot_id slot, const arithmetic *steps, const row_facts *facts) {
    (void)slot;
    return is_special(facts) ? (bound){.expect = EXPECT_LOGARITHM}
                             : logsumexp_bound(steps, facts, arithmetic_depth(steps, facts));
}

const rules softmax_rules = {.main = SLOT_Y,
                             .arrays = {[SLOT_Y] = WITH_DISTANCE},
                             .estimate = estimate_softmax,
                             .bound = bound_softmax};
const rules log_softmax_rules = {.main = SLOT_Y,
                                 .arrays = {[SLOT_Y] = WITH_DISTANCE},
                                 .estimate = estimate_log_softmax,
                                 .bound = bound_log_softmax};
const rules logsumexp_rules = {.main = SLOT_Y,
                               .arrays = {[SLOT_Y] = WITH_MAGNITUDE},
                               .estimate = estimate_logsumexp,
                               .bound = bound_logsumexp};
