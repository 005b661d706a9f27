#include "harness/judge/row_sum.h"

static void refine(row_sum *found, const output_truth *terms, const logit_arrays *logits,
                   size_t count) {
    fine_logits *fine = &found->fine;
    *fine = (fine_logits){
        .x = logits->z, .rest = logits->rest, .count = count, .maximum = (double)found->maximum};
    size_t top = count;
    for (size_t i = 0; i < count; i++) {
        const double rest = fine->rest != NULL ? fine->rest[i] : 0;
        if (fine->x[i] == fine->maximum && (top == count || rest > fine->maximum_rest)) {
            top = i;
            fine->maximum_rest = rest;
        }
    }
    const long double others = terms_fine_total(fine, top, terms);
    found->maximum += fine->maximum_rest;
    found->sum = 1 + others;
    found->logarithm = log1pl(others);
}

row_sum row_sum_find(row_truth *truth, const batch *data, double *work) {
    const signature *kind = &data->kind;
    const output_truth *y = &truth->of[kind->op->first_output];
    const bool has_elements = operation_has(kind->op, OP_ELEMENTS);
    const bool is_fine = truth_is_fine(kind), is_staged = stage_terms(kind) != 0;
    const size_t room = data->columns + 1;
    double *term = has_elements ? y->value : work,
           *distance = has_elements ? y->distance : work + room;
    /* Logits are turned into terms where they lie, which spares the cache. */
    const logit_arrays logits = {is_fine || !has_elements ? work + 2 * room : term,
                                 is_fine && is_staged ? work + 3 * room : NULL,
                                 has_elements ? y->full_error : work + 4 * room,
                                 has_elements ? y->half_error : work + 5 * room, false};
    row_facts *facts = &truth->facts;
    size_t count = data->columns;
    if (is_staged) {
        const stage_row stage = stage_of(data);
        double size;
        const stage_facts known = logits_find(&logits, &size, &stage, kind);
        count += stage.sink != -INFINITY;
        terms_survey(facts, logits.z, count);
        facts->stage = known;
        facts->size = size;
        for (facts->top = data->columns - (data->columns > 0);
             facts->top > 0 && logits.z[facts->top] != facts->maximum;) {
            facts->top--;
        }
    } else {
        array_decode(logits.z, batch_array(data, kind->op->logits));
        terms_survey(facts, logits.z, count);
    }
    terms_set_margin(truth, kind, count);
    if (row_is_special(facts)) {
        return (row_sum){0};
    }

    row_sum found = {.is_ordinary = true,
                     .maximum = facts->maximum,
                     .logits = logits,
                     .term = term,
                     .distance = distance};
    exponentials_find(term, distance, logits.z, count, facts->maximum, false);
    if (operation_has(kind->op, OP_LOGARITHM)) {
        found.logarithm = terms_logarithm(facts, term, count);
    } else {
        facts->sum = exponentials_total(term, count);
    }
    found.sum = facts->sum;
    if (is_staged) {
        if (has_elements && !is_fine && !kind->stage.is_prescaled && distance[facts->top] == 0) {
            logits_count_from_top(&logits, distance, count, facts->top);
        }
        logits_summarize(truth, kind, &logits, distance, term, count);
    }
    if (is_fine) {
        refine(&found, has_elements ? y : NULL, &logits, count);
    }
    return found;
}

void row_sum_fill_special(row_truth *truth, const batch *data, double nothing) {
    const output_truth *y = &truth->of[data->kind.op->main];
    const bool gives_zero = row_is_masked(&truth->facts) &&
                            data->kind.convention[CONVENTION_MASKED_ROW] == MASKED_GIVES_ZERO;
    terms_fill_special(y, gives_zero ? nothing : NAN);
    const stage_row stage = stage_of(data);
    for (size_t i = 0; data->kind.stage.zeroes_hidden && i < y->count; i++) {
        y->value[i] = stage_removes(&stage, i) ? nothing : y->value[i];
    }
}

const char *row_sum_explain(const batch *row, const char *masked_entry) {
    const row_facts seen = logits_survey(row);
    if (row_is_special(&seen) && row->kind.stage.zeroes_hidden) {
        return "Under zeroes-hidden, what a mask or a length hides has probability 0, even where "
               "the rest of the row has no answer.";
    }
    if (seen.has_nan) {
        return "A NaN anywhere makes the whole row NaN, -inf entries included.";
    }
    if (seen.has_plus_infinity) {
        return "A +inf makes the whole row NaN: it is the maximum m, and inf - inf has no value.";
    }
    if (seen.live == 0) {
        return row->kind.convention[CONVENTION_MASKED_ROW] == MASKED_GIVES_NAN
                   ? "A row of all -inf is 0/0, so a convention decides. Under masked-row nan "
                     "(PyTorch, JAX, MLX) it is NaN. Attention kernels give probability 0: "
                     "masked-row zero."
                   : "A row of all -inf is 0/0, so a convention decides. Under masked-row zero "
                     "(attention kernels) each probability is 0. PyTorch gives NaN: masked-row "
                     "nan.";
    }
    if (seen.stage.has_sink) {
        return "The sink is one more logit in the sum. It is not scaled, capped or output, and "
               "beside it a row that is all hidden gives probability 0.";
    }
    return seen.has_masked ? masked_entry : NULL;
}

bound row_sum_logarithm_bound(const arithmetic *steps, const row_facts *facts, double depth) {
    const double sum = arithmetic_normalizer(steps, facts, depth);
    const double logarithm = arithmetic_logarithm(steps, facts, sum);
    const double result = fabs(facts->maximum + log(facts->sum)) + logarithm;
    const span logarithms = arithmetic_logarithm_limits(steps, facts);
    const double rounding = 2 * steps->rounding * (fabs(facts->maximum) + logarithms.high);
    return (bound){.expect = EXPECT_LOGARITHM,
                   .absolute = logarithm + result * steps->rounding,
                   .normalizer = sum,
                   .has_limits = true,
                   .limits = {facts->maximum + logarithms.low - rounding,
                              facts->maximum + logarithms.high + rounding}};
}
