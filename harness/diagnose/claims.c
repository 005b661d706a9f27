/* Hypotheses that the kernel is sound, but not as it is declared. The judge itself tests them. */
#include "harness/diagnose/hypotheses.h"
#include "vectors/stage.h"

static bool passes_as(const failed_row *seen, const contract *claim) {
    return judge_passes(claim, seen->row, seen->truth);
}

void try_convention(ranking *list, const failed_row *seen, convention_id rule, int value,
                    cause_id cause, const char *words) {
    contract other = *seen->claim;
    other.kind.convention[rule] = value;
    if (operation_has_convention(other.kind.op, rule) &&
        seen->claim->kind.convention[rule] != value && passes_as(seen, &other)) {
        ranking_add(list, cause, FITS, "%s." ADVISING "%s=%s", words, conventions[rule].name,
                    conventions[rule].values[value]);
    }
}

void consider_conventions(ranking *list, const failed_row *seen) {
    const int subnormals = seen->claim->kind.convention[CONVENTION_SUBNORMALS];
    if (subnormals == SUBNORMALS_KEEP) {
        try_convention(list, seen, CONVENTION_SUBNORMALS, SUBNORMALS_EITHER, CAUSE_SUBNORMALS,
                       "Subnormals are flushed");
    }
    if (subnormals == SUBNORMALS_FLUSH) {
        try_convention(list, seen, CONVENTION_SUBNORMALS, SUBNORMALS_EITHER, CAUSE_SUBNORMALS,
                       "Subnormals are kept");
    }
    if (failed_row_is_masked(seen)) {
        try_convention(list, seen, CONVENTION_MASKED_ROW, MASKED_GIVES_ZERO, CAUSE_MASKED_ROW_RULE,
                       "A row of -inf gives probability zero");
        try_convention(list, seen, CONVENTION_MASKED_ROW, MASKED_GIVES_NAN, CAUSE_MASKED_ROW_RULE,
                       "A row of -inf gives NaN");
    }
    contract other = *seen->claim;
    other.kind.stage.zeroes_hidden = operation_has(seen->op, OP_STAGE | OP_ELEMENTS);
    if (!failed_row_is_ordinary(seen) && passes_as(seen, &other)) {
        ranking_add(list, CAUSE_HIDDEN_ZERO, FITS,
                    "Hidden entries have probability 0 though their row has no answer." ADVISING
                    "zeroes-hidden");
    }
    for (int marker = 0; conventions[CONVENTION_EMPTY_LSE].values[marker] != NULL; marker++) {
        try_convention(list, seen, CONVENTION_EMPTY_LSE, marker, CAUSE_EMPTY_MARKER,
                       "Another infinity marks an empty part");
    }
    for (int base = 0; conventions[CONVENTION_LSE_BASE].values[base] != NULL; base++) {
        try_convention(list, seen, CONVENTION_LSE_BASE, base, CAUSE_LOG_BASE,
                       "Logarithms are in the other base");
    }
    /* A claim beyond f32 arithmetic is too fine for the other hypotheses to see. */
    if (seen->claim->accuracy < ACCURACY_PRECISE && seen->truth_fits) {
        consider_class(list, seen);
    }
}

void consider_prescaling(ranking *list, const failed_row *seen) {
    if (!failed_row_is_ordinary(seen)) {
        return;
    }
    /* A fused multiply-add leaves the rounding error of m * log2(e) in the exponent. */
    const double scaled = (double)(float)seen->whole.max * (float)M_LOG2E;
    const double left_over = fabs(scaled) < 0x1p128 ? scaled - (float)scaled : INFINITY;
    const double worst = fabs(scaled) * 0x1p-24;
    if (seen->wrong->kind == FAILURE_SPECIAL || main_output_is(seen, 0)) {
        const format_id format = signature_format(&seen->row->kind, seen->wrong->tensor);
        const double got = dtype_decode(format, seen->wrong->got);
        /* It spoils the maximum's own term first. */
        const tensor_id output = seen->wrong->tensor;
        const bool spares_maximum =
            tensor_is_elementwise(seen->op, output) && seen->whole.at < seen->count &&
            seen->model->element != NULL &&
            model_rounds_to(seen, output, seen->whole.at,
                            model_element(seen, seen->whole, seen->whole.at));
        if (worst > 64 && (!isfinite(got) || got == 0) && !spares_maximum) {
            ranking_add(list, CAUSE_PRESCALED, fits_if(fabs(left_over) > 100),
                        "x * log2(e) - round(m * log2(e)) is %.4g at the maximum, %.9g, instead "
                        "of 0, which is beyond the range of exp2." ADVISING "prescaled=yes",
                        left_over, seen->whole.max);
        }
        return;
    }
    contract other = *seen->claim;
    other.prescaled = true;
    if (!seen->claim->prescaled && passes_as(seen, &other)) {
        ranking_add(list, CAUSE_PRESCALED,
                    worst > 0.01 ? NOT_RULED_OUT : (seen->truth_fits ? LAST_RESORT : FITS),
                    "The error grows with the maximum, %.6g, as when x and m are scaled by "
                    "log2(e) before they are subtracted." ADVISING "prescaled=yes",
                    seen->whole.max);
    }
}

void consider_depth(ranking *list, const failed_row *seen) {
    contract other = *seen->claim;
    other.lanes = 1;
    if (!(seen->sum_alone || seen->truth_fits) || !passes_as(seen, &other)) {
        return;
    }
    size_t passing = 1;
    while (2 * passing < seen->claim->lanes) {
        other.lanes = 2 * passing;
        if (!passes_as(seen, &other)) {
            break;
        }
        passing = other.lanes;
    }
    /* Far beyond this the bound is inconclusive, and admits any error. */
    ranking_add(list, CAUSE_DEEP_SUM, fits_if(seen->truth_fits || fabs(sum_log_error(seen)) < 0.1),
                "Only the sum is off, by no more than a longer chain of additions can be." ADVISING
                "lanes=%zu",
                passing);
}

void consider_class(ranking *list, const failed_row *seen) {
    contract other = *seen->claim;
    while (++other.accuracy < ACCURACY_COUNT) {
        if (passes_as(seen, &other)) {
            /* On a long row, the bound of 16-bit sums admits nearly anything. */
            const double live = (double)(seen->count - seen->masked);
            const bool tells = other.accuracy < ACCURACY_MIXED || !seen->sum_alone ||
                               fabs(sum_log_error(seen)) < 0.05 || live < 8;
            const fit how = other.accuracy <= ACCURACY_PRECISE ? FITS : LAST_RESORT;
            ranking_add(list, CAUSE_LOOSER_CLASS, tells ? how : NOT_RULED_OUT,
                        "The row meets %s, not %s." ADVISING "accuracy=%s",
                        accuracy_names[other.accuracy], accuracy_names[seen->claim->accuracy],
                        accuracy_names[other.accuracy]);
            if (other.accuracy == ACCURACY_MIXED && stage_terms(&other.kind) != 0) {
                ranking_keep(list, CAUSE_NARROW_LOGITS);
            }
            return;
        }
    }
}

void try_looser_claims(ranking *list, const contract *claim, const batch *row,
                       const failure *wrong) {
    const failed_row seen = {.claim = claim,
                             .row = row,
                             .wrong = wrong,
                             .op = claim->kind.op,
                             .whole = PARTIAL_EMPTY,
                             .truth_fits = true};
    consider_conventions(list, &seen);
    if (list->leader == CAUSE_UNKNOWN) {
        consider_depth(list, &seen);
    }
    if (list->leader == CAUSE_DEEP_SUM) { /* one addend of a long row is as slight */
        ranking_keep(list, CAUSE_DROPPED);
    }
    consider_class(list, &seen);
}
