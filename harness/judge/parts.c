#include "harness/judge/parts.h"

#include "vectors/simd.h"

/* A part further from the maximum weighs less than any format's underflow error. */
static double farthest_part(const signature *kind) {
    return truth_is_fine(kind) ? 760 : 110;
}

/* Distances are summed in this unit, so that their products with f64 outputs do not overflow. */
static const double DISTANCE_UNIT = 1024;

void parts_fill(row_truth *truth, const batch *data, double value) {
    const output_truth *y = &truth->of[data->kind.op->first_output];
    double *const sums[] = {y->magnitude, y->distance, y->mass};
    for (size_t i = 0; i < sizeof sums / sizeof *sums; i++) {
        terms_fill(sums[i], y->count, 0);
    }
    terms_fill(y->value, y->count, value);
}

/* Adds one part. y->distance gathers the distances weighted by the magnitudes. */
static void add_part(const output_truth *y, const double *output, long double weight,
                     double distance, double mass) {
    const double quick = (double)weight;
    /* No weight is truly zero, so an infinite output stays infinite. */
    for (size_t i = 0; y->rest == NULL && i < y->count; i++) {
        const double share = isfinite(output[i]) ? quick * output[i] : output[i];
        y->value[i] += share;
        y->magnitude[i] += fabs(share);
        y->distance[i] += fabs(share) * distance;
        y->mass[i] += fabs(output[i]) * mass;
    }
    for (size_t i = 0; y->rest != NULL && i < y->count; i++) {
        const long double share = isfinite(output[i]) ? weight * output[i] : output[i];
        truth_set(y, i, truth_at(y, i) + share);
        y->magnitude[i] += fabs((double)share);
        y->distance[i] += fabs((double)share) * distance;
        y->mass[i] = smaller(y->mass[i] + fabs(output[i]) * mass, DBL_MAX);
    }
}

void parts_average(row_truth *truth, const batch *data, const parts_row *parts, double *work) {
    const output_truth *y = &truth->of[data->kind.op->first_output];
    const array x = batch_array(data, LEADING_INPUT);
    const fine_logits *logits = &parts->logits;
    const bool is_fine = truth_is_fine(&data->kind);
    const long double sum =
        is_fine ? terms_fine_total(logits, logits->count, NULL) : truth->facts.sum;
    truth->margin +=
        (double)logits->count * (is_fine ? 0x1p-63 : 0x1p-52); /* these sums are plain ones */
    truth->tiny *= (double)logits->count;
    parts_fill(truth, data, 0);
    for (size_t part = 0; part < logits->count; part++) {
        if (logits->x[part] > -INFINITY) {
            const double own = parts->is_normalized ? logits->weight[part] : 1;
            const long double term = is_fine ? terms_fine(logits, part) : parts->term[part];
            array_decode(work, array_slice(x, part * y->count, y->count));
            add_part(y, work, term * own / sum,
                     smaller(parts->distance[part], farthest_part(&data->kind)) / DISTANCE_UNIT,
                     larger(own, 1) / smaller(truth->facts.sum, 1));
        }
    }
    for (size_t i = 0; i < y->count; i++) {
        const bool weighs = y->magnitude[i] > 0 && isfinite(y->magnitude[i]);
        y->distance[i] = weighs ? y->distance[i] / y->magnitude[i] * DISTANCE_UNIT : 0;
    }
}

bound parts_bound(const arithmetic *steps, const row_facts *facts, double depth, double sum) {
    const signature *kind = &steps->claim->kind;
    const bool has_weights = operation_has(kind->op, OP_WEIGHTS);
    /* Each weighted output takes the path of a term of the sum, a product and a division besides,
     * and one more product if it has a weight of its own. */
    const error_bound term = arithmetic_term(steps, facts);
    const double relative = sum + term.relative + depth * steps->step +
                            steps->rounding * (1 + kind->has_normalized_parts) +
                            2 * steps->division;
    const double growth = exp(fmin(relative, 200));
    const double underflow = steps->exponential_underflow + steps->flushing;
    /* What a product loses to underflow may still be multiplied by a weight, and divided by the
     * sum. */
    const double magnified = has_weights ? fmax(fmax(facts->weight, 1) / facts->sum, 1) : 1;
    return (bound){.expect = EXPECT_WEIGHTED,
                   .relative = relative,
                   /* e^(a d) lies below its chord, so the weighted mean of the distances serves. */
                   .relative_per_distance =
                       expm1(steps->per_distance * farthest_part(kind)) / farthest_part(kind),
                   .absolute = 3 * (double)facts->live * underflow * growth * magnified,
                   .absolute_per_mass = (term.absolute + underflow) * growth,
                   .normalizer = sum};
}
