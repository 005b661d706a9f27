#include "harness/judge/operations/softmax_backward.h"

#include "harness/judge/terms.h"
#include "vectors/simd.h"

typedef struct {
    const double *y, *dy;
    size_t count;
    bool logarithmic, recomputes;
    double scale, farthest;
} backward_inputs;

static bool is_odd(double scale) {
    int exponent;
    return frexp(scale, &exponent) != 0.5;
}

/* The weight of the lowest bit that is set in a finite double other than 0. */
static double lowest_bit(double value) {
    const uint64_t bits = bits_of_double(fabs(value));
    return bits << 12 == 0 ? fabs(value) : fabs(value) - double_of_bits(bits & (bits - 1));
}

/* What an addend loses in a format of 16 bits, with the scale folded into it or not. */
static double storing_loss(double size, double bit, double scale, double h, double least) {
    const double coarsest = least / smaller(scale, 1);
    const bool is_held = size * h < bit && bit >= coarsest;
    return is_odd(scale) ? 2 * (h * size + smaller(size, coarsest / 2))
           : is_held     ? 0
                         : h * size + smaller(size, coarsest);
}

static double distance_of(const backward_inputs *row, size_t i) {
    return smaller(row->logarithmic ? fabs(row->y[i]) : fabs(log(fabs(row->y[i]))), row->farthest);
}

/* Returns the sum, by Ogita, Rump and Oishi's Sum2. */
static long double survey(backward_facts *found, const backward_inputs *row,
                          const signature *kind) {
    const half_format half = arithmetic_half(kind);
    long double sum = 0, errors = 0, size = 0;
    *found = (backward_facts){.grain = INFINITY, .scale = fabs(row->scale)};
    for (size_t i = 0; i < row->count; i++) {
        found->largest_y = larger(row->logarithmic ? row->y[i] : fabs(row->y[i]), found->largest_y);
        found->largest_dy = larger(fabs(row->dy[i]), found->largest_dy);
        found->dy_size += fabs(row->dy[i]);
        const long double addend = (long double)row->dy[i] * (row->logarithmic ? 1 : row->y[i]);
        if (addend == 0) {
            continue;
        }
        const long double next = sum + addend, moved = next - sum;
        errors += (sum - (next - moved)) + (addend - moved);
        sum = next;
        size += fabsl(addend);
        const double own = fabs((double)addend);
        const double bit = lowest_bit(row->dy[i]) * (row->logarithmic ? 1 : lowest_bit(row->y[i]));
        found->addends++;
        found->grain = smaller(bit, found->grain);
        found->storing += half.u > 0 ? storing_loss(own, bit, found->scale, half.u, half.least) : 0;
        found->distant_size += row->recomputes && !row->logarithmic ? own * distance_of(row, i) : 0;
    }
    found->largest_y = row->logarithmic ? exp(found->largest_y) : larger(found->largest_y, 1);
    found->total = (double)(sum + errors);
    found->size = (double)size;
    return sum + errors;
}

/* A result is first - weight * sum, with first = y dy and weight = y, or dy and e^y. */
static void estimate_entries(const output_truth *dx, const backward_inputs *row,
                             const backward_facts *facts, long double sum) {
    for (size_t i = 0; i < row->count; i++) {
        const double y = row->y[i], dy = row->dy[i];
        const long double weight = !row->logarithmic ? y : dx->rest != NULL ? expl(y) : exp(y);
        const long double first = row->logarithmic ? dy : weight * dy;
        const double second = fabs((double)(weight * sum));
        const double magnitude = (double)(fabsl(first) + fabsl(weight) * facts->size);
        const bool is_special = !(y < INFINITY);
        truth_set(dx, i, is_special ? NAN : (first - weight * sum) * row->scale);
        dx->magnitude[i] = is_special ? 0 : magnitude * facts->scale;
        dx->mass[i] = is_special ? 0 : fabs((double)weight) * facts->scale;
        dx->full_error[i] = 0;
        dx->half_error[i] = magnitude > 0 ? (fabs((double)first) + second) / magnitude : 0;
        const double share = !(magnitude > 0)   ? 0
                             : row->logarithmic ? second / magnitude
                                                : row->recomputes;
        dx->distance[i] = share > 0 ? share * distance_of(row, i) : 0;
    }
}

static double largest_logit(const batch *data, double *work, double *maximum) {
    const array x = batch_array(data, BACKWARD_LOGITS);
    const double scale = batch_parameter(data, BACKWARD_SCALE, 1);
    row_facts seen;
    array_decode(work, x);
    for (size_t i = 0; i < x.count; i++) {
        work[i] *= scale;
    }
    terms_survey(&seen, work, x.count);
    *maximum = row_is_special(&seen) ? 0 : seen.maximum;
    return fabs(*maximum) + arithmetic_farthest(&data->kind);
}

void backward_estimate(row_truth *truth, const batch *data, double *work) {
    const output_truth *dx = &truth->of[BACKWARD_DX];
    const size_t count = data->columns;
    const backward_inputs row = {work,
                                 work + count,
                                 count,
                                 backward_is_logarithmic(&data->kind),
                                 batch_has(data, BACKWARD_LOGITS),
                                 batch_parameter(data, BACKWARD_SCALE, 1),
                                 arithmetic_farthest(&data->kind)};
    array_decode(work, batch_array(data, BACKWARD_Y));
    array_decode(work + count, batch_array(data, BACKWARD_DY));
    row_facts *facts = &truth->facts;
    *facts = (row_facts){.length = count, .live = count};
    terms_set_margin(truth, &data->kind, count);
    for (size_t i = 0; i < count; i++) {
        facts->has_nan |= !isfinite(row.dy[i]) || !(row.logarithmic || isfinite(row.y[i]));
    }
    if (facts->has_nan) {
        terms_fill_special(dx, NAN);
        return;
    }
    const long double sum = survey(&facts->backward, &row, &data->kind);
    estimate_entries(dx, &row, &facts->backward, sum);
    if (row.recomputes) {
        facts->backward.largest_logit = largest_logit(data, work, &facts->maximum);
    }
    const backward_facts *own = &facts->backward;
    /* In f64, e^y may be too small for a double while its product with the sum is not. */
    truth->tiny *= row.logarithmic ? 2 + (own->size + 1) * own->scale : 2;
    truth->margin = own->size * own->largest_y < DBL_MAX / 4 ? truth->margin : INFINITY;
}

/* How far a y that the kernel works out again may be from the one that is given. */
typedef struct {
    double relative, per_distance, absolute, normalizer;
} drift;

static drift drift_of(const arithmetic *steps, const row_facts *facts) {
    const signature *kind = &steps->claim->kind;
    if (!(kind->declared >> BACKWARD_LOGITS & 1U)) {
        return (drift){0};
    }
    const row_facts forward = {.length = facts->length,
                               .live = facts->length,
                               .maximum = facts->maximum,
                               .weight = (double)facts->length,
                               .sum = 1};
    const double sum = arithmetic_normalizer(steps, &forward, arithmetic_depth(steps, &forward));
    const error_bound term = arithmetic_term(steps, &forward);
    /* Each of the two is rounded to the format, and the given one was worked out in doubles. */
    const double stored = dtype_ulp(kind->format, 1) + 0x1p-48;
    const double scaling =
        is_odd(facts->backward.scale) ? 4 * steps->rounding * facts->backward.largest_logit : 0;
    if (backward_is_logarithmic(kind)) {
        const row_facts flat = {.sum = (double)facts->length};
        return (drift){arithmetic_logarithm(steps, &flat, sum) + scaling + 0x1p-48,
                       stored + 2 * steps->rounding, 0, sum + scaling};
    }
    return (drift){stored + sum + term.relative + 2 * steps->division + scaling,
                   steps->per_distance,
                   dtype_ulp(kind->format, 0) + term.absolute + steps->flushing +
                       (truth_is_fine(kind) ? 0x1p-1000 : 0),
                   sum + scaling};
}

/* The sum is exact if every partial sum is a whole number of grains that the arithmetic holds. */
static error_bound sum_error(const arithmetic *steps, const row_facts *facts) {
    const backward_facts *own = &facts->backward;
    const bool is_narrow = steps->staging > 0 || steps->half_unit > 0;
    const double storing = is_narrow ? own->storing : 0;
    const double least_normal = flushed_below(steps->claim->kind.format);
    if (own->size <= steps->exact_sums * own->grain && storing == 0 && !is_odd(own->scale) &&
        own->grain * fmin(own->scale, 1) >= least_normal * fmax(own->largest_dy, 1)) {
        return (error_bound){0};
    }
    const double depth =
        arithmetic_depth(steps, &(row_facts){.length = facts->length, .live = own->addends});
    const double products = !backward_is_logarithmic(&steps->claim->kind) + is_odd(own->scale);
    const double relative = depth * steps->addition + products * steps->full_unit;
    const double least =
        fmax(dtype_ulp(truth_is_fine(&steps->claim->kind) ? FORMAT_F64 : FORMAT_F32, 0),
             steps->flushing);
    const double underflow = steps->full_unit > 0x1p-53 || truth_is_fine(&steps->claim->kind)
                                 ? (double)own->addends * least * (2 + own->largest_dy) /
                                       fmin(own->scale + !own->scale, 1)
                                 : 0;
    return (error_bound){relative, (storing + underflow) * exp(fmin(relative, 200))};
}

bound backward_bound(tensor_id tensor, const arithmetic *steps, const row_facts *facts) {
    (void)tensor;
    const backward_facts *own = &facts->backward;
    if (row_is_special(facts) || steps->rounding == 0) {
        return (bound){.expect = EXPECT_GRADIENT};
    }
    const double most_scale = fmax(own->scale, 1), sizes = own->size + own->largest_dy;
    if (sizes * own->largest_y * most_scale > steps->largest / 2) {
        return (bound){.expect = EXPECT_NOTHING, .normalizer = INFINITY};
    }
    const signature *kind = &steps->claim->kind;
    const bool logarithmic = backward_is_logarithmic(kind);
    const drift y = drift_of(steps, facts);
    const double farthest = arithmetic_farthest(kind);
    const double slope =
        expm1((y.per_distance + (logarithmic ? steps->per_distance : 0)) * farthest) / farthest;
    const error_bound of_sum = sum_error(steps, facts);
    const double lost = steps->rounding_underflow + steps->staging_underflow + steps->flushing;
    /* The error of the sum, and then that of its product with e^y. */
    double sum = own->size * expm1(of_sum.relative) + of_sum.absolute + lost;
    double weight = y.relative;
    if (logarithmic) {
        weight += steps->exponential + steps->staging;
        sum += (fabs(own->total) + sum) * expm1(weight);
    } else {
        sum += (own->size * expm1(weight) + own->distant_size * slope * exp(weight) +
                y.absolute * own->dy_size) *
               exp(of_sum.relative);
    }
    const double count = own->scale == 1 ? 2 : 3; /* a product, a difference and the scale */
    const double half = steps->half_unit > 0 ? (count - 1) * steps->half_unit + steps->staging
                                             : (count - 1) * steps->staging;
    const double growth = exp(count * steps->rounding + half + weight + slope * farthest);
    const double of_weight =
        y.absolute + (logarithmic ? lost + steps->exponential_underflow : steps->flushing);
    return (bound){.expect = EXPECT_GRADIENT,
                   .relative = count * steps->full_unit + (logarithmic ? 0 : weight),
                   .relative_per_distance = slope * exp(weight),
                   .half_unit = half,
                   .absolute = (count * lost + of_weight * (sizes + sum) * growth) * most_scale,
                   .absolute_per_mass = sum * growth,
                   .normalizer = of_sum.relative + y.normalizer};
}

const char *backward_explain(const batch *row) {
    for (size_t i = 0; i < row->columns; i++) {
        if (isnan(batch_value(row, BACKWARD_DX, i))) {
            return "A NaN or an infinity in the sum spoils every result. NaN and the infinities "
                   "stand for each other here, since loss scaling looks for either.";
        }
    }
    return "The y that is given counts, whether or not it is a true forward result. Results can "
           "cancel, so the bound is a share of the sizes of what is subtracted.";
}

const rules softmax_backward_judging = BACKWARD_RULES;
