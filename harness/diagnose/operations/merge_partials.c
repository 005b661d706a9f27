/* No state is given back, so the judge is asked about y, with other inputs. */
#include "vectors/operations/merge_partials.h"
#include "harness/diagnose/hypotheses.h"

/* Whether the row passes with this value in some parts of an input. */
static fit weigh_with(const failed_row *seen, term_pattern parts, tensor_id tensor, double value) {
    batch other;
    const bool is_made = batch_repeat(&other, seen->row, 1);
    for (size_t i = 0; is_made && i < seen->count; i++) {
        if (i % parts.period >= parts.first && i % parts.period < parts.end &&
            seen->x[i] > -INFINITY) {
            array_set(batch_array(&other, tensor), i, value);
        }
    }
    const bool passes = is_made && judge_passes(seen->claim, &other, NULL);
    batch_free(&other);
    return passes ? fits_if(!main_output_is(seen, NAN)) : RULED_OUT;
}

static fit weigh_without(const failed_row *seen, term_pattern left_out, partial rest) {
    (void)rest;
    return weigh_with(seen, left_out, PARTIALS_SUM_IN, 0);
}

static void consider_weights(ranking *list, const failed_row *seen) {
    contract other = *seen->claim;
    other.kind.has_normalized_parts = !other.kind.has_normalized_parts;
    if (judge_passes(&other, seen->row, NULL)) {
        ranking_add(list, CAUSE_PARTIALS_RULE, FITS,
                    "Each part's output is taken to be %sdivided by its sum." ADVISING
                    "partials=%snormalized",
                    other.kind.has_normalized_parts ? "" : "not yet ",
                    other.kind.has_normalized_parts ? "" : "un");
    }
    ranking_add(list, CAUSE_NOT_RESCALED,
                weigh_with(seen, (term_pattern){0, 1, 1}, PARTIALS_MAX_IN, 0),
                "The results are those of equal maxima: the parts are added up without e^(m_i-m).");
}

static void consider_empty_parts(ranking *list, const failed_row *seen) {
    if (!isnan(seen->whole.sum) && seen->masked > 0) {
        try_empty_outputs(list, seen);
    }
}

static hypothesis *const hypotheses[] = {
    consider_conventions, consider_narrow_output, consider_weights,
    consider_omissions,   consider_empty_parts,   consider_empty_states,
    consider_prescaling,  consider_class,         NULL};

const fault_model merge_partials_faults = {.hypotheses = hypotheses,
                                           .noun = "part",
                                           .read = failed_row_read_states,
                                           .weigh_without = weigh_without,
                                           .list_quantities = failed_row_list_merged};
